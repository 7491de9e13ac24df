//! Finds the login for a registry. It is read at each challenge, so a rotated one is picked up.

use std::path::{Path, PathBuf};
use std::{env, thread};

use docker_credential::{CredentialRetrievalError as Fault, DockerCredential};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::Error;
use crate::base::disk;
use crate::supply::source::reference::DOCKER_HUB;

const MAX_CONFIG_BYTES: u64 = 1 << 20;
/// The key of a Secret of type `kubernetes.io/dockerconfigjson`.
const SECRET_KEY: &str = ".dockerconfigjson";

/// The outcome of a search. It has no `Debug`, so that it cannot be logged.
pub(super) struct Login {
    pub(super) credential: Option<DockerCredential>,
    /// Where the credential came from, or why there is none.
    pub(super) story: String,
}

impl Login {
    pub(super) async fn find(
        host: &str,
        pull_secret: Option<&Path>,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let (path, config) = match pull_secret {
            Some(path) => (path.to_owned(), read_pull_secret(path)?),
            None => {
                let path = docker_config();
                match disk::read_text(&path, MAX_CONFIG_BYTES) {
                    Ok(config) => (path, config),
                    Err(error) => return Ok(Self::none(error.message())),
                }
            }
        };
        let server = match host {
            DOCKER_HUB => "https://index.docker.io/v1/".to_owned(),
            _ => host.to_owned(),
        };

        // A helper may hang, and tokio's blocking pool would then keep the process from exiting.
        let (sender, receiver) = tokio::sync::oneshot::channel();
        let ask = move || docker_credential::get_credential_from_reader(config.as_bytes(), &server);
        let spawned = thread::Builder::new().spawn(move || drop(sender.send(ask())));
        spawned.map_err(|error| Error::retry(format!("cannot start a thread: {error}")))?;
        let Ok(Ok(answer)) = tokio::time::timeout_at(deadline, receiver).await else {
            return Err(Error::retry("the credential helper timed out"));
        };

        // Public images need no login, so a failure matters only if the registry then refuses us.
        let path = path.display();
        Ok(match answer {
            Ok(credential) => Self {
                credential: Some(credential),
                story: format!("sent the login that {path} gives for {host}"),
            },
            Err(Fault::NoCredentialConfigured) => {
                Self::none(&format!("{path} has none for {host}"))
            }
            // The error's own text repeats all that the helper printed.
            Err(Fault::HelperFailure { helper, .. }) => Self::none(&format!("{helper} gave none")),
            Err(fault) => Self::none(&format!("{path}: {fault}")),
        })
    }

    pub(super) fn none(why: &str) -> Self {
        Self {
            credential: None,
            story: format!("sent no login: {why}"),
        }
    }
}

fn docker_config() -> PathBuf {
    let home = || env::home_dir().unwrap_or_default().join(".docker");
    let directory = env::var_os("DOCKER_CONFIG").map_or_else(home, PathBuf::from);
    directory.join("config.json")
}

/// Keeps only the logins, since a Secret must not get to name a program to run.
fn read_pull_secret(path: &Path) -> Result<String, Error> {
    let file = if path.is_dir() {
        path.join(SECRET_KEY)
    } else {
        path.to_owned()
    };
    let secret: Value =
        serde_json::from_str(&disk::read_text(&file, MAX_CONFIG_BYTES)?).unwrap_or_default();
    match secret.get("auths") {
        Some(auths) => Ok(json!({"auths": auths}).to_string()),
        None => Err(Error::invalid(format!(
            "{} is not a pull secret, which is JSON with `auths`",
            file.display()
        ))),
    }
}
