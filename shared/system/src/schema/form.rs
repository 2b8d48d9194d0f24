//! The usual fields of a built-in workload, few enough for a form.

use serde_json::Value;

/// The fields that are kept, by the name of the field that holds them. Others keep all of theirs.
const KEPT: [(&str, &str); 9] = [
    ("metadata", "name labels annotations"),
    (
        "spec",
        "replicas selector template serviceName volumeClaimTemplates schedule timeZone concurrencyPolicy jobTemplate \
         completions parallelism backoffLimit containers volumes restartPolicy serviceAccountName nodeSelector \
         imagePullSecrets accessModes resources storageClassName",
    ),
    ("containers", "name image command args env ports resources readinessProbe volumeMounts"),
    ("volumes", "name configMap secret emptyDir persistentVolumeClaim"),
    ("volumeMounts", "name mountPath subPath readOnly"),
    ("volumeClaimTemplates", "metadata spec"),
    ("readinessProbe", "httpGet tcpSocket exec initialDelaySeconds periodSeconds"),
    ("resources", "requests limits"),
    ("valueFrom", "configMapKeyRef secretKeyRef fieldRef"),
];

pub fn trimmed(mut schema: Value) -> Value {
    trim(&mut schema, Some("apiVersion kind metadata spec"));
    schema
}

fn trim(schema: &mut Value, kept: Option<&str>) {
    if let Some(items) = schema.get_mut("items") {
        trim(items, kept);
    }
    let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) else { return };
    fields.retain(|name, _| kept.is_none_or(|kept| kept.split(' ').any(|usual| usual == name)));
    for (name, field) in fields {
        trim(field, KEPT.iter().find(|(holder, _)| holder == name).map(|(_, kept)| *kept));
    }
}
