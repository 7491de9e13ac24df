//! The three ways in, and what each adds to a pod.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, Container, SecretVolumeSource, Volume, VolumeMount,
};

use super::extension::{Extension, check_folder};
use crate::Error;

/// Where an init container sees the emptyDir that it fills.
const DESTINATION: &str = "/celpack/out";
const CONFIG_FOLDER: &str = "/celpack/config";
const SECRET_FOLDER: &str = "/celpack/registry";
/// The server's default mode for the files of a Secret or a ConfigMap.
const FILE_MODE: i32 = 0o644;

/// How an image's files get into a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The kubelet mounts the image. A pack needs an in-band signature.
    ImageVolume,
    /// An init container verifies the pack and pulls it into an emptyDir, signatures and all.
    Pull(Puller),
    /// The image itself runs `cp` as an init container. For files that are not packs.
    #[non_exhaustive]
    Copy {
        /// The folder that is copied, unless an entry names another.
        folder: String,
    },
}

impl Mode {
    /// [`Mode::Copy`] from this absolute folder of each image.
    pub fn copy(folder: impl Into<String>) -> Self {
        let folder = folder.into();
        Self::Copy { folder }
    }

    /// The init container that fills `volume` with the extension's files, if this mode has one.
    pub(super) fn init_container(
        &self,
        extension: &Extension,
        volume: &str,
        prefix: &str,
    ) -> Result<Option<Container>, Error> {
        let mut mounts = vec![mount(volume, DESTINATION, false)];
        let (image, command) = match (self, &extension.folder) {
            (Self::Copy { folder }, chosen) => {
                let folder = chosen.as_ref().unwrap_or(folder);
                check_folder(folder)?;
                // -L, as a link into the image would dangle; -f, as a second try meets the first's
                // read-only files; and `/.`, as `*` would need a shell and skip dotfiles.
                let command = ["cp", "-RLf", "--", &format!("{folder}/."), DESTINATION];
                (&extension.image, command.map(String::from).into())
            }
            (_, Some(_)) => {
                let message = format!("`{}` names a folder, but nothing is copied", extension.name);
                return Err(Error::invalid(message));
            }
            (Self::ImageVolume, None) => return Ok(None),
            (Self::Pull(puller), None) => {
                let shared = puller.volumes(prefix);
                mounts.extend(shared.map(|(volume, path)| mount(&volume.name, path, true)));
                (&puller.image, puller.command(extension)?)
            }
        };
        Ok(Some(Container {
            name: volume.to_owned(),
            image: Some(image.clone()),
            // No shell is involved, but the kubelet expands `$(NAME)`, and reads `$$` as `$`.
            command: Some(command.iter().map(|word| word.replace('$', "$$")).collect()),
            volume_mounts: Some(mounts),
            ..Container::default()
        }))
    }
}

/// How the init containers of [`Mode::Pull`] run `celpack pull`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Puller {
    pub(super) image: String,
    keys: Vec<String>,
    config_map: Option<String>,
    pull_secret: Option<String>,
    token_hosts: Vec<String>,
    signature_repository: Option<String>,
    plain_http: bool,
}

impl Puller {
    /// Runs the `celpack` on the `PATH` of `image`. It needs a key or a config to trust anything.
    pub fn new(image: impl Into<String>) -> Self {
        Self {
            image: image.into(),
            keys: Vec::new(),
            config_map: None,
            pull_secret: None,
            token_hosts: Vec::new(),
            signature_repository: None,
            plain_http: false,
        }
    }

    /// Trusts one more public key, given as PEM text.
    #[must_use]
    pub fn with_key(mut self, pem: impl Into<String>) -> Self {
        self.keys.push(pem.into());
        self
    }

    /// Takes signers and registries from the key `celpack.yaml` of this ConfigMap.
    #[must_use]
    pub fn with_config_map(mut self, name: impl Into<String>) -> Self {
        self.config_map = Some(name.into());
        self
    }

    /// Logs in with this Secret, of the type `kubernetes.io/dockerconfigjson`.
    #[must_use]
    pub fn with_pull_secret(mut self, name: impl Into<String>) -> Self {
        self.pull_secret = Some(name.into());
        self
    }

    /// Lets the token service on one more host be sent the login, as self-managed GitLab's must be.
    #[must_use]
    pub fn with_token_host(mut self, host: impl Into<String>) -> Self {
        self.token_hosts.push(host.into());
        self
    }

    /// Looks for signatures in this repository too, as `COSIGN_REPOSITORY` named it.
    #[must_use]
    pub fn with_signature_repository(mut self, repository: impl Into<String>) -> Self {
        self.signature_repository = Some(repository.into());
        self
    }

    /// Speaks HTTP to the registry, without TLS.
    #[must_use]
    pub fn with_plain_http(mut self) -> Self {
        self.plain_http = true;
        self
    }

    fn command(&self, extension: &Extension) -> Result<Vec<String>, Error> {
        if self.keys.is_empty() && self.config_map.is_none() {
            return Err(Error::invalid(
                "the init containers have no key and no config to trust",
            ));
        }
        // A layout, unlike plain files, keeps registry signatures for the pod to verify again.
        let mut command = Vec::from(["celpack", "pull", "--layout"].map(String::from));
        command.push(format!("--name={}", extension.name));
        for key in self.keys.iter().map(|key| key.trim()) {
            // `pull` would take other text for a path, and a private key must not reach a pod spec.
            if !key.starts_with("-----BEGIN PUBLIC KEY-----") || key.matches("-----").count() != 4 {
                return Err(Error::invalid("a trusted key is not one public key in PEM"));
            }
            command.push(format!("--key={key}"));
        }
        if self.config_map.is_some() {
            command.push(format!("--config={CONFIG_FOLDER}/celpack.yaml"));
        }
        if self.pull_secret.is_some() {
            command.push(format!("--pull-secret={SECRET_FOLDER}/.dockerconfigjson"));
        }
        for host in &self.token_hosts {
            command.push(format!("--token-host={host}"));
        }
        if let Some(repository) = &self.signature_repository {
            command.push(format!("--signature-repository={repository}"));
        }
        if self.plain_http {
            command.push("--plain-http".into());
        }
        command.extend(["--", &extension.image, DESTINATION].map(String::from));
        Ok(command)
    }

    /// The volumes that all the init containers share, and where each is mounted.
    ///
    /// An extension's name cannot begin with `-`, so the doubled `-` keeps these names apart.
    pub(super) fn volumes(&self, prefix: &str) -> impl Iterator<Item = (Volume, &'static str)> {
        let config = self.config_map.clone().map(|name| Volume {
            name: format!("{prefix}-config"),
            config_map: Some(ConfigMapVolumeSource {
                name,
                default_mode: Some(FILE_MODE),
                ..ConfigMapVolumeSource::default()
            }),
            ..Volume::default()
        });
        let secret = self.pull_secret.clone().map(|name| Volume {
            name: format!("{prefix}-registry"),
            secret: Some(SecretVolumeSource {
                secret_name: Some(name),
                default_mode: Some(FILE_MODE),
                ..SecretVolumeSource::default()
            }),
            ..Volume::default()
        });
        let volumes = [
            config.zip(Some(CONFIG_FOLDER)),
            secret.zip(Some(SECRET_FOLDER)),
        ];
        volumes.into_iter().flatten()
    }
}

pub(super) fn mount(volume: &str, path: &str, read_only: bool) -> VolumeMount {
    VolumeMount {
        name: volume.to_owned(),
        mount_path: path.to_owned(),
        read_only: read_only.then_some(true),
        ..VolumeMount::default()
    }
}
