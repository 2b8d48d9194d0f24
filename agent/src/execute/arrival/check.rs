//! Whether objects that this cluster lacks could be created here, and would then work. Nothing is written.

use std::collections::BTreeSet;

use futures::join;
use transship_snapshot::{Kind, Object, check::Check, fit::Fitted};

use super::{Arrival, offers, refusal};
use crate::{
    cluster::{Objects, Write},
    failure::Failure,
};

impl Arrival<'_> {
    pub(super) async fn judge_new(
        &self,
        new: &[&Fitted],
        verification: Option<&Object>,
        check: &mut Check<'_>,
    ) -> Result<(), Failure> {
        let objects: Vec<&Object> = new.iter().map(|fitted| &fitted.object).chain(verification).collect();
        let (offered, architectures, rights, trials) = join!(
            offers::read(self.cluster, &objects),
            offers::architectures(self.cluster, &objects),
            self.missing_rights(&objects),
            self.try_out(&objects),
        );
        let ((offered, unread), architectures, trials) = (offered?, architectures?, trials?);
        unread.into_iter().chain(rights?).for_each(|reason| check.block(reason));
        for fitted in new {
            check.classes(fitted, &offered);
            check.cloud_ties(fitted, &self.order.fit.mappings);
            check.architecture(fitted, &architectures);
        }
        if !self.has_namespace {
            let name = &self.cluster.namespace;
            check.warn(format!("namespace {name} does not exist here yet, so the objects could not be tried in it"));
            if let Err(reason) = refusal(self.cluster.create_namespace(Write::DryRun).await)? {
                check.block(reason);
            }
        }
        trials.judge(check);
        Ok(())
    }

    /// A copy that could not be patched could not be stopped, and one that could not be deleted not be rolled back.
    async fn missing_rights(&self, objects: &[&Object]) -> Result<Vec<String>, Failure> {
        let kinds: BTreeSet<Kind> = objects.iter().map(|object| object.kind()).collect();
        // In a namespace that exists, the dry runs show whether it may create.
        let verbs = &["list", "patch", "delete", "create"][..if self.has_namespace { 3 } else { 4 }];
        let rights = &self.cluster.rights().await?;
        let reviews = kinds.into_iter().map(|kind| async move {
            let answers =
                futures::future::try_join_all(verbs.iter().map(|verb| self.cluster.may(verb, kind, rights))).await?;
            let lacking =
                transship_api::listed(verbs.iter().zip(answers).filter(|(_, may)| !may).map(|(verb, _)| verb));
            let (plural, namespace) = (kind.plural(), &self.cluster.namespace);
            let remedy = if kind.is_custom() { "add that to its chart's moreKinds" } else { "grant it `admin` there" };
            let reason = format!("the agent may not {lacking} {plural} in namespace {namespace}; {remedy}");
            Ok((!lacking.is_empty()).then_some(reason))
        });
        Objects::each(reviews).await.into_iter().filter_map(Result::transpose).collect()
    }
}
