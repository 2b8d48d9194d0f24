//! The move that Transship is measured against: one program with both clusters' credentials, which only watches.

use crate::{fleet::Cluster, wait::PATIENCE, web};
use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, future::try_join_all};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{ConfigMap, Pod, Secret, Service, ServiceAccount},
};
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, DeleteParams, DynamicObject, ListParams, ObjectMeta, Patch, PatchParams, PostParams},
    core::NamespaceResourceScope,
    runtime::{
        reflector,
        wait::await_condition,
        watcher::{self, Event, watcher},
    },
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::{fmt::Debug, sync::Arc};
use tokio::time::timeout;

/// Copies the example application, waits until it is ready, deletes the original and waits until its pods are gone.
pub(super) async fn relocate(source: &Cluster, destination: &Cluster, namespace: &str) -> Result<()> {
    let kinds = [
        ApiResource::erase::<Deployment>(&()),
        ApiResource::erase::<ServiceAccount>(&()),
        ApiResource::erase::<ConfigMap>(&()),
        ApiResource::erase::<Secret>(&()),
        ApiResource::erase::<Service>(&()),
    ];
    let api = |cluster: &Cluster, kind| Api::<DynamicObject>::namespaced_with(cluster.client(), namespace, kind);
    let objects =
        try_join_all(kinds.iter().map(async |kind| api(source, kind).get(web::NAME).await.map(clean))).await?;

    let create = async |(kind, object)| api(destination, kind).create(&PostParams::default(), object).await;
    try_join_all(kinds.iter().zip(&objects).skip(1).map(&create)).await?;
    create((&kinds[0], &objects[0])).await?;
    let deployments = Api::<Deployment>::namespaced(destination.client(), namespace);
    let ready = await_condition(deployments, web::NAME, |found: Option<&Deployment>| found.is_some_and(web::is_ready));
    timeout(PATIENCE, ready).await.context("the copy did not become ready")??;

    try_join_all(kinds.iter().map(async |kind| api(source, kind).delete(web::NAME, &DeleteParams::background()).await))
        .await?;
    pods_gone(source, namespace).await
}

/// Whether the direct program takes the precautions that a move by Transship does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Care {
    None,
    /// It tries the objects and their pods in a dry run, and deletes the originals only once they are halted and have no pod.
    CheckAndHalt,
}

/// What [`relocate_all`] moves, the workloads first.
fn all_kinds() -> [ApiResource; 3] {
    [
        ApiResource::erase::<Deployment>(&()),
        ApiResource::erase::<ServiceAccount>(&()),
        ApiResource::erase::<Service>(&()),
    ]
}

/// The namespace's own account stays.
fn all_but_default() -> ListParams {
    ListParams::default().fields("metadata.name!=default")
}

/// How many objects [`relocate_all`] would move.
pub(super) async fn count_all(cluster: &Cluster, namespace: &str) -> Result<usize> {
    let count = async |kind| {
        let api = Api::<DynamicObject>::namespaced_with(cluster.client(), namespace, &kind);
        api.list_metadata(&all_but_default()).await.map(|list| list.items.len())
    };
    Ok(try_join_all(all_kinds().map(count)).await?.into_iter().sum())
}

/// As [`relocate`], for all Deployments, Services and ServiceAccounts of a namespace.
pub(super) async fn relocate_all(source: &Cluster, destination: &Cluster, namespace: &str, care: Care) -> Result<()> {
    let kinds = all_kinds();
    let api = |cluster: &Cluster, kind| Api::<DynamicObject>::namespaced_with(cluster.client(), namespace, kind);
    let lists = kinds.iter().map(async |kind| {
        let listed = api(source, kind).list(&all_but_default()).await?;
        anyhow::Ok(listed.into_iter().map(|object| (kind, clean(object))).collect::<Vec<_>>())
    });
    let lists = try_join_all(lists).await?;

    if care == Care::CheckAndHalt {
        let (pod, dry_run) = (ApiResource::erase::<Pod>(&()), PostParams { dry_run: true, ..PostParams::default() });
        let pods = lists[0].iter().map(|(_, deployment)| (&pod, pod_of(deployment, &pod)));
        let trials = lists.iter().flatten().cloned().chain(pods).map(async |(kind, it)| {
            Api::<DynamicObject>::namespaced_with(destination.client(), namespace, kind).create(&dry_run, &it).await
        });
        try_join_all(trials).await?;
    }
    for stage in [&lists[1..], &lists[..1]] {
        let objects = stage.iter().flatten();
        try_join_all(objects.map(async |(kind, it)| api(destination, kind).create(&PostParams::default(), it).await))
            .await?;
    }
    let are_ready = |all: &[Arc<Deployment>]| all.len() == lists[0].len() && all.iter().all(|it| web::is_ready(it));
    until(destination, namespace, are_ready).await.context("the copy did not become ready")?;

    if care == Care::CheckAndHalt {
        let (params, halt) = (PatchParams::default(), Patch::Merge(json!({"spec": {"replicas": 0}})));
        try_join_all(
            lists[0].iter().map(async |(kind, it)| api(source, kind).patch(&it.name_any(), &params, &halt).await),
        )
        .await?;
        pods_gone(source, namespace).await?;
    }
    let (originals, background) = (lists.iter().flatten(), DeleteParams::background());
    try_join_all(originals.map(async |(kind, it)| api(source, kind).delete(&it.name_any(), &background).await)).await?;
    pods_gone(source, namespace).await
}

/// One of a Deployment's pods, without the account that is still to be created.
fn pod_of(deployment: &DynamicObject, kind: &ApiResource) -> DynamicObject {
    let mut spec = deployment.data["spec"]["template"]["spec"].clone();
    spec.as_object_mut().into_iter().for_each(|spec| spec.retain(|field, _| !field.starts_with("serviceAccount")));
    DynamicObject::new(&deployment.name_any(), kind).data(json!({"spec": spec}))
}

/// Watches until a namespace has no pod.
pub(super) async fn pods_gone(cluster: &Cluster, namespace: &str) -> Result<()> {
    until::<Pod>(cluster, namespace, <[_]>::is_empty).await.context("the pods did not go")
}

/// Watches the objects of one kind until they meet a condition.
pub(super) async fn until<K>(cluster: &Cluster, namespace: &str, holds: impl Fn(&[Arc<K>]) -> bool) -> Result<()>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + DeserializeOwned
        + Send
        + Sync
        + 'static,
{
    let (store, writer) = reflector::store();
    let events = watcher(Api::<K>::namespaced(cluster.client(), namespace), watcher::Config::default());
    let mut events = reflector(writer, events).boxed();
    while let Some(event) = timeout(PATIENCE, events.try_next()).await?? {
        if !matches!(event, Event::Init | Event::InitApply(_)) && holds(&store.state()) {
            break;
        }
    }
    Ok(())
}

/// Drops what the source cluster assigned.
fn clean(mut object: DynamicObject) -> DynamicObject {
    object.metadata =
        ObjectMeta { name: object.metadata.name, labels: object.metadata.labels, ..ObjectMeta::default() };
    for (parent, field) in
        [("", "status"), ("/spec", "clusterIP"), ("/spec", "clusterIPs"), ("/spec/ports/0", "nodePort")]
    {
        if let Some(parent) = object.data.pointer_mut(parent).and_then(Value::as_object_mut) {
            parent.remove(field);
        }
    }
    object
}
