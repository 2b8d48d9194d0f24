//! The objects that a cluster's owner installs for the agent: the Holding CRD, the guard's policy, and its binding.

use kube::{CustomResourceExt, Resource};
use serde_json::{Value, json};
use transship_api::{Namespace, wire::OpenNamespaces};

use crate::holding::{GUARDED, Holding};

/// The policy's variables, in CEL. Pods and ReplicaSets that have a controller are judged by its name alone, so that a
/// neighbour whose labels overlap the application's keeps getting pods.
const VARIABLES: [(&str, &str); 11] = [
    ("kind", "request.kind.kind"),
    ("rule", "dyn(params).spec.guard"),
    (
        "builtIn",
        "request.kind.group in ['', 'apps', 'batch'] \
         && variables.kind in ['Pod', 'Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'CronJob', 'Job']",
    ),
    (
        "owners",
        "dyn(object).metadata.?ownerReferences.orValue([])\
         .filter(o, o.?controller.orValue(false) || o.apiVersion.contains('.'))",
    ),
    (
        "byId",
        "variables.kind + (request.kind.group == '' ? '' : '.' + request.kind.group) + '/' \
         + dyn(object).metadata.?name.orValue('') in variables.rule.?objects.orValue([])",
    ),
    // Revision 0 is the agent's own signpost.
    (
        "byRelease",
        "request.kind.group == '' && variables.kind == 'Secret' && [dyn(object).metadata.?labels.orValue({})].exists(l, \
         l.?owner.orValue('') == 'helm' && l.?version.orValue('') != '0' \
         && l.?name.orValue('') in variables.rule.?releases.orValue([]))",
    ),
    (
        "labels",
        "(variables.kind == 'Pod' ? dyn(object) \
         : variables.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template \
         : dyn(object).spec.template).?metadata.?labels.orValue({})",
    ),
    ("byName", "variables.kind != 'Pod' && dyn(object).metadata.?name.orValue('') in variables.rule.names"),
    (
        "byLabels",
        "variables.rule.labels.exists(wanted, size(wanted) > 0 \
         && wanted.all(key, key in variables.labels && variables.labels[key] == wanted[key]))",
    ),
    (
        "byOwner",
        "variables.owners.exists(o, variables.rule.names.exists(n, o.name == n \
         || (o.kind == 'ReplicaSet' && 'pod-template-hash' in variables.labels \
         && o.name == n + '-' + variables.labels['pod-template-hash']) \
         || (o.kind == 'Job' && o.name.startsWith(n + '-') && o.name.substring(size(n)).matches('^-[0-9]{8,}$'))))",
    ),
    // A controller that heals a halt at once would keep the old pods alive.
    (
        "revives",
        "('transship.dev/halted' in dyn(oldObject).metadata.?labels.orValue({}) \
         || 'transship.dev/halted' in dyn(oldObject).metadata.?annotations.orValue({})) && (variables.kind == 'CronJob' \
         ? dyn(oldObject).spec.?suspend.orValue(false) && !dyn(object).spec.?suspend.orValue(false) \
         : dyn(oldObject).spec.?replicas.orValue(1) == 0 && dyn(object).spec.?replicas.orValue(1) > 0)",
    ),
];

/// A destination's check must get its answer also where the application is kept out for now. And a Deployment that
/// was halted before it had a ReplicaSet must get an empty one, or its controller never shows that it has seen the halt.
const ALLOWED: &str = "request.namespace != dyn(params).spec.application.namespace \
    || (request.?dryRun.orValue(false) && 'transship.dev/check' in dyn(object).metadata.?annotations.orValue({})) \
    || !(request.operation == 'UPDATE' ? variables.byName && variables.revives \
    : !variables.builtIn ? variables.byId || variables.byRelease \
    : size(variables.owners) == 0 ? variables.byName || variables.byLabels || variables.byId \
    : variables.kind == 'ReplicaSet' ? variables.byOwner && dyn(object).spec.?replicas.orValue(1) > 0 \
    : variables.byOwner || (variables.byName && variables.kind != 'Job'))";

/// Often written and never a workload, so the API server need not ask the policy.
const UNGUARDED: [(&str, &[&str]); 7] = [
    ("", &["events", "endpoints", "configmaps", "services", "serviceaccounts", "persistentvolumeclaims", "bindings"]),
    ("apps", &["controllerrevisions"]),
    ("authorization.k8s.io", &["*"]),
    ("coordination.k8s.io", &["*"]),
    ("discovery.k8s.io", &["*"]),
    ("events.k8s.io", &["*"]),
    ("rbac.authorization.k8s.io", &["*"]),
];

/// The three objects, as one YAML stream.
pub fn manifests(own: &Namespace, opened: &OpenNamespaces) -> anyhow::Result<String> {
    let name = format!("transship-guard-{own}");
    let documents = [serde_json::to_value(Holding::crd())?, policy(&name), binding(&name, own, opened)];
    documents.iter().map(|document| Ok(format!("---\n{}\n", serde_saphyr::to_string(document)?.trim_end()))).collect()
}

fn policy(name: &str) -> Value {
    let rule = |operation: &str, group: &str, resources: &[&str]| {
        json!({
            "apiGroups": [group], "apiVersions": ["*"], "operations": [operation], "resources": resources,
            "scope": "Namespaced",
        })
    };
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicy",
        "metadata": {"name": name},
        "spec": {
            // The API server takes up to 30 s to learn a new kind of parameter, and `Fail` would refuse everybody's
            // pods meanwhile. The agent's probe shows whether the policy is in force.
            "failurePolicy": "Ignore",
            "paramKind": {"apiVersion": Holding::api_version(&()), "kind": Holding::kind(&())},
            "matchConstraints": {
                "resourceRules": [
                    rule("CREATE", "*", &["*"]),
                    // Never pods: their finalizers are removed by updates.
                    rule("UPDATE", "apps", &["deployments", "statefulsets"]),
                    rule("UPDATE", "batch", &["cronjobs"]),
                ],
                "excludeResourceRules": UNGUARDED.map(|(group, resources)| rule("CREATE", group, resources)),
            },
            "variables": VARIABLES.map(|(name, expression)| json!({"name": name, "expression": expression})),
            "validations": [{
                "expression": ALLOWED,
                "messageExpression": "string(variables.rule.message)",
                "reason": "Forbidden",
            }],
        },
    })
}

fn binding(name: &str, own: &Namespace, opened: &OpenNamespaces) -> Value {
    let (operator, values) = if opened.all { ("NotIn", &opened.except) } else { ("In", &opened.names) };
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicyBinding",
        "metadata": {"name": name},
        "spec": {
            "policyName": name,
            "validationActions": ["Deny"],
            "paramRef": {
                "namespace": own,
                "selector": {"matchLabels": {GUARDED: "true"}},
                "parameterNotFoundAction": "Allow",
            },
            "matchResources": {"namespaceSelector": {"matchExpressions": [
                {"key": "kubernetes.io/metadata.name", "operator": operator, "values": values},
            ]}},
        },
    })
}
