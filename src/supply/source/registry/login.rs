//! Finds the logins for a repository. They are read at each challenge, so a rotated one is picked up.

use std::path::{Path, PathBuf};
use std::{env, thread};

use docker_credential::{CredentialRetrievalError as Fault, DockerCredential};
use serde_json::{Map, Value};
use tokio::time::Instant;

use super::auths;
use crate::Error;
use crate::base::disk;
use crate::supply::source::reference::DOCKER_HUB;

const MAX_CONFIG_BYTES: u64 = 1 << 20;
/// The key of a Secret of type `kubernetes.io/dockerconfigjson`.
const SECRET_KEY: &str = ".dockerconfigjson";
/// The key of the older type, `kubernetes.io/dockercfg`, whose file is `auths` and nothing else.
const OLD_SECRET_KEY: &str = ".dockercfg";
/// Logins that are tried for one repository.
const MAX_LOGINS: usize = 8;

/// The outcome of a search. It has no `Debug`, so that it cannot be logged.
pub(super) struct Login {
    pub(super) credential: Option<DockerCredential>,
    /// Where the credential came from, or why there is none.
    pub(super) story: String,
}

impl Login {
    /// The logins to try, in order. There is at least one, which may say why it has no credential.
    pub(super) async fn find(
        host: &str,
        repository: &str,
        pull_secret: Option<&Path>,
        deadline: Instant,
    ) -> Result<Vec<Self>, Error> {
        if let Some(path) = pull_secret {
            // Only `auths`, since a Secret must not get to name a program to run.
            return Ok(Self::listed(
                &read_pull_secret(path)?,
                path,
                host,
                repository,
            ));
        }
        let path = docker_config();
        let mut config = match read_object(&path) {
            Ok(Some(config)) => config,
            Ok(None) => return Ok(vec![Self::none(&format!("{} is not JSON", path.display()))]),
            Err(error) => return Ok(vec![Self::none(error.message())]),
        };
        let auths = take_auths(&mut config).unwrap_or_default();
        let listed = Self::listed(&auths, &path, host, repository);

        // A helper for this very host precedes `auths`, and the helper for all hosts follows them.
        let server = match host {
            DOCKER_HUB => "https://index.docker.io/v1/",
            _ => host,
        };
        let own_helper = config.get("credHelpers").and_then(|all| all.get(server));
        let has_own_helper = own_helper.is_some_and(|name| name != "");
        let is_listed = listed.iter().any(|login| login.credential.is_some());
        if has_own_helper || (config.contains_key("credsStore") && !is_listed) {
            let config = Value::Object(config).to_string();
            return Ok(vec![
                Self::from_helper(config, &path, server, deadline).await?,
            ]);
        }
        Ok(listed)
    }

    fn listed(auths: &Map<String, Value>, path: &Path, host: &str, repository: &str) -> Vec<Self> {
        let path = path.display();
        let (mut logins, mut why_none) = (
            Vec::new(),
            format!("{path} has none for {host}/{repository}"),
        );
        for (key, entry) in auths::matching(auths, host, repository) {
            match auths::credential(entry) {
                Some(Ok(credential)) => logins.push(Self {
                    credential: Some(credential),
                    story: format!("sent the login that {path} gives for {key:.300}"),
                }),
                Some(Err(fault)) => why_none = format!("{path} has {key:.300}, but {fault}"),
                None => {}
            }
        }
        logins.truncate(MAX_LOGINS);
        if logins.is_empty() {
            logins.push(Self::none(&why_none));
        }
        logins
    }

    async fn from_helper(
        config: String,
        path: &Path,
        host: &str,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let server = host.to_owned();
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

fn read_pull_secret(path: &Path) -> Result<Map<String, Value>, Error> {
    let file = if path.join(OLD_SECRET_KEY).exists() && !path.join(SECRET_KEY).exists() {
        path.join(OLD_SECRET_KEY)
    } else if path.is_dir() {
        path.join(SECRET_KEY)
    } else {
        path.to_owned()
    };
    let auths = match read_object(&file)? {
        Some(mut secret) if !file.ends_with(OLD_SECRET_KEY) => take_auths(&mut secret),
        whole => whole,
    };
    auths.ok_or_else(|| {
        Error::invalid(format!(
            "{} is not a pull secret, which is JSON with `auths`",
            file.display()
        ))
    })
}

/// `None` if the file is not a JSON object. The parser's own error could quote a password.
fn read_object(path: &Path) -> Result<Option<Map<String, Value>>, Error> {
    Ok(serde_json::from_str(&disk::read_text(path, MAX_CONFIG_BYTES)?).ok())
}

fn take_auths(config: &mut Map<String, Value>) -> Option<Map<String, Value>> {
    let auths = config.remove("auths")?;
    Some(auths.as_object().cloned().unwrap_or_default())
}
