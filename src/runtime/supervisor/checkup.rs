//! Tells the admin of `celpack run` what is amiss with the installation itself.

use std::convert::Infallible;
use std::time::Duration;

use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::events::{Notice, Publisher};
use super::rights::{self, Right};
use super::{Supervisor, reports};
use crate::Error;
use crate::base::redact::redact;
use crate::base::text::first_few;
use crate::engine::policy::{self, ServiceAccount};
use crate::engine::report::ObjectRef;
use crate::language::schema::Schemas;
use crate::load::config::{Handle, PackStatus, Snapshot};

/// How often every right is asked about, and what is amiss is told again, since Events expire.
const ROUND: Duration = Duration::from_mins(10);

/// How often the rights that were lacking are asked about.
const RETRY: Duration = Duration::from_secs(10);

const MAX_TROUBLES: usize = 16;
const MAX_NAMED_RIGHTS: usize = 6;

const REMEDY: &str = "print them again with `celpack rbac`, and apply them or give them to Helm";

/// Follows the packs, the config, the roles and the policies of one replica.
pub struct Checkup {
    reader: Client,
    actor: Option<(ServiceAccount, Client)>,
    namespace: String,
    has_reports: bool,
    handle: Handle,
    policy_lapse: watch::Receiver<Option<Error>>,
    pod: Option<ObjectRef>,
}

/// An Event's reason, and its note.
type Trouble = (&'static str, String);

/// Rights of the two accounts.
#[derive(Default)]
struct Rights {
    reader: Vec<Right>,
    actor: Vec<Right>,
}

impl Checkup {
    /// For a supervisor that keeps its state in `namespace`, and acts as `account`.
    pub fn new<R>(
        supervisor: &Supervisor<R>,
        namespace: String,
        account: Option<ServiceAccount>,
    ) -> Self {
        let parts = &supervisor.parts;
        Self {
            reader: parts.cluster.client().clone(),
            actor: account.zip(parts.acting.as_ref().map(|it| it.client.clone())),
            namespace,
            has_reports: parts.reporter.is_some(),
            handle: parts.handle.clone(),
            policy_lapse: parts.policy_lapse.subscribe(),
            pod: None,
        }
    }

    /// Also publishes Events on this Pod, which is in the supervisor's namespace.
    #[must_use]
    pub fn on_pod(mut self, name: &str, uid: &str) -> Self {
        let namespace = Some(self.namespace.as_str());
        self.pod = Some(ObjectRef::new("v1", "Pod", namespace, name, Some(uid)));
        self
    }

    /// Starts a new round after each reload.
    pub async fn run(mut self) -> Infallible {
        let mut told = Vec::new();
        loop {
            let (snapshot, end) = (self.handle.snapshot(), Instant::now() + ROUND);
            let (mut lacking, mut is_due) = (None, true);
            while Instant::now() < end {
                match self.lacking(&snapshot, lacking.as_ref()).await {
                    Ok(rights) => lacking = Some(rights),
                    Err(error) => tracing::debug!(%error, "cannot ask about the roles"),
                }
                if let Some(Rights { reader, actor }) = &lacking {
                    let are_current = reader.is_empty() && actor.is_empty();
                    metrics::gauge!("celpack_roles_current").set(u8::from(are_current));
                }

                let troubles = self.troubles(&snapshot, lacking.as_ref());
                for trouble in troubles.iter().filter(|it| is_due || !told.contains(*it)) {
                    self.tell(trouble, true).await;
                }
                // Not while the roles are unknown, since they may be what was amiss.
                if !troubles.is_empty() {
                    told = troubles;
                } else if lacking.is_some() && !std::mem::take(&mut told).is_empty() {
                    let note = "the packs, the config, the roles and the policies are in order";
                    self.tell(&("InOrder", note.to_owned()), false).await;
                }
                is_due = false;

                tokio::select! {
                    Some(_) = self.handle.changed() => break,
                    Ok(()) = self.policy_lapse.changed() => {}
                    () = sleep(RETRY) => {}
                }
            }
        }
    }

    /// Asks about those that were lacking `before`, or else about all that are needed.
    async fn lacking(&self, snapshot: &Snapshot, before: Option<&Rights>) -> Result<Rights, Error> {
        let asked = match before {
            Some(rights) => rights,
            None => &self.needed(snapshot)?,
        };
        let reader = rights::lacking(&self.reader, &asked.reader).await?;
        let actor = match &self.actor {
            Some((_, client)) => match rights::lacking(client, &asked.actor).await {
                // It may not be impersonated, so none of its rights is of use.
                Err(error) if error.http_status() == Some(403) => asked.actor.clone(),
                actor => actor?,
            },
            None => Vec::new(),
        };
        Ok(Rights { reader, actor })
    }

    /// What `celpack rbac --namespace` would print.
    fn needed(&self, snapshot: &Snapshot) -> Result<Rights, Error> {
        // These two only tell the roles apart. The server is asked about whoever the clients are.
        let (reader, actor) = ("any:reader".parse()?, "any:actor".parse()?);
        let impersonated = self.actor.as_ref().map(|(account, _)| account);
        let roles = policy::roles(snapshot.catalog(), &reader, &actor, &Schemas::new())?;
        let roles = roles.with_supervisor(&self.namespace, &reader, impersonated)?;
        let [mut reader, actor] = [reader, actor].map(|account| rights::given(&roles, &account));
        reader.retain(|right| self.has_reports || right.group != reports::GROUP);
        Ok(Rights { reader, actor })
    }

    fn troubles(&self, snapshot: &Snapshot, lacking: Option<&Rights>) -> Vec<Trouble> {
        let mut troubles = Vec::new();
        if let Some(Rights { reader, actor }) = lacking {
            let accounts = [("celpack", reader), ("the acting account", actor)];
            for (who, rights) in accounts.iter().filter(|(_, rights)| !rights.is_empty()) {
                let what = first_few(*rights, MAX_NAMED_RIGHTS);
                let note = format!("the roles are out of date: {who} may not {what}; {REMEDY}");
                troubles.push(("RolesOutOfDate", note));
            }
        }
        if let Some(error) = &*self.policy_lapse.borrow() {
            let note = format!("the admission policies are missing or out of date: {error}");
            troubles.push(("PoliciesOutOfDate", note));
        }
        let of_config = snapshot.config_errors().iter();
        troubles.extend(of_config.map(|error| ("ConfigNotInForce", error.to_string())));
        let of_packs = snapshot.packs().iter().filter_map(PackStatus::error);
        troubles.extend(of_packs.map(|error| ("PackNotLoaded", error.to_string())));
        troubles.truncate(MAX_TROUBLES);
        troubles
    }

    async fn tell(&self, (reason, note): &Trouble, is_warning: bool) {
        // The other troubles are logged where they are found.
        match *reason {
            "RolesOutOfDate" => tracing::warn!("{note}"),
            "InOrder" => tracing::info!("{note}"),
            _ => {}
        }
        if let Some(pod) = &self.pod {
            let notice = Notice::new(pod, "checkup", reason, redact(note).into(), is_warning);
            let occasion = jiff::Timestamp::now().to_string();
            let publisher = Publisher::new(&self.reader, pod.name());
            publisher.publish(&notice, &occasion).await;
        }
    }
}
