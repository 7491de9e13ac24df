//! The edit of a pod template.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Capabilities, Container, EmptyDirVolumeSource, ImageVolumeSource, PodSpec, PodTemplateSpec,
    ResourceRequirements, SeccompProfile, SecurityContext, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde_json::{Value, json};

use super::extension::{Extension, check_folder};
use super::mode::{Mode, mount};
use crate::Error;

const MAX_ID_BYTES: usize = 14;
/// The conventional `nonroot` user, for images that name none or name root.
const DEFAULT_USER: i64 = 65532;
const PULL_POLICY: &str = "IfNotPresent";

/// Delivers one list of images into pods. A template can have several, each with its own id.
#[derive(Clone, Debug)]
pub struct Delivery {
    id: String,
    mount_path: String,
    mode: Mode,
    containers: Option<Vec<String>>,
    resources: ResourceRequirements,
    user: Option<i64>,
}

impl Delivery {
    /// Mounts each image's files, read-only, at `mount_path/NAME` in every container.
    ///
    /// `id` is up to 14 lower-case letters and digits. The delivery owns each volume, mount and
    /// init container whose name begins with `celpack-ID-`.
    pub fn new(id: impl Into<String>, mount_path: impl Into<String>, mode: Mode) -> Self {
        // Equal requests and limits satisfy a ResourceQuota, and keep a Guaranteed pod so.
        let amounts = [("cpu", "100m"), ("memory", "256Mi")];
        let amounts = amounts.map(|(name, amount)| (name.into(), Quantity(amount.into())));
        Self {
            id: id.into(),
            mount_path: mount_path.into(),
            mode,
            containers: None,
            resources: ResourceRequirements {
                requests: Some(BTreeMap::from(amounts.clone())),
                limits: Some(BTreeMap::from(amounts)),
                ..ResourceRequirements::default()
            },
            user: Some(DEFAULT_USER),
        }
    }

    /// Mounts the files in only these containers, which may be init containers.
    #[must_use]
    pub fn with_containers(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.containers = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Sets the init containers' resources, in place of 100m of CPU and 256Mi of memory.
    #[must_use]
    pub fn with_resources(mut self, resources: ResourceRequirements) -> Self {
        self.resources = resources;
        self
    }

    /// Names no user for the init containers, on a platform that assigns one, as OpenShift does.
    #[must_use]
    pub fn with_assigned_user(mut self) -> Self {
        self.user = None;
        self
    }

    /// Makes `template` deliver exactly `extensions`, whatever this delivery put there before.
    ///
    /// A second call changes nothing, even on the template as the API server returns it.
    ///
    /// # Errors
    ///
    /// If an entry is malformed, unpinned or repeated, a container is missing, or a mount path is
    /// taken. The template is then left as it was.
    pub fn apply(
        &self,
        extensions: &[Extension],
        template: &mut PodTemplateSpec,
    ) -> Result<(), Error> {
        let extensions = self.check(extensions)?;
        let spec = template.spec.clone();
        let mut spec = spec.ok_or_else(|| Error::invalid("the pod template has no spec"))?;
        let prefix = format!("celpack-{}-", self.id);

        let (mut volumes, mut fillers, mut mounts) = (Vec::new(), Vec::new(), Vec::new());
        for extension in &extensions {
            let name = format!("{prefix}{}", extension.name);
            mounts.push(mount(&name, &self.folder_of(extension), true));
            let Some(filler) = self.mode.init_container(extension, &name, &prefix)? else {
                volumes.push(image_volume(name, &extension.image));
                continue;
            };
            fillers.push(self.confine(filler, &spec));
            volumes.push(Volume {
                name,
                empty_dir: Some(EmptyDirVolumeSource::default()),
                ..Volume::default()
            });
        }
        if let Mode::Pull(puller) = &self.mode
            && !extensions.is_empty()
        {
            volumes.extend(puller.volumes(&prefix).map(|(volume, _)| volume));
        }

        self.mount_all(&mut spec, &mounts, &prefix)?;
        replace(&mut spec.volumes, volumes, |it| {
            it.name.starts_with(&prefix)
        });
        replace(&mut spec.init_containers, fillers, |it| {
            it.name.starts_with(&prefix)
        });
        template.spec = Some(spec);
        Ok(())
    }

    /// The entries for `packs`, in the config of a process in the pod, that load what is delivered.
    ///
    /// They grant nothing: add `actions` and `grants` as the admin allows.
    ///
    /// # Errors
    ///
    /// If an entry is malformed, unpinned or repeated.
    pub fn packs(&self, extensions: &[Extension]) -> Result<Vec<Value>, Error> {
        let entries = self.check(extensions)?.into_iter().map(|extension| {
            let folder = self.folder_of(extension);
            let mut entry = match self.mode {
                Mode::Pull(_) => {
                    json!({"name": extension.name, "layout": folder, "digest": extension.digest()?})
                }
                Mode::ImageVolume | Mode::Copy { .. } => {
                    json!({"name": extension.name, "volume": folder})
                }
            };
            if let (Value::Object(entry), Some(digest)) = (&mut entry, &extension.content_digest) {
                entry.insert("contentDigest".to_owned(), json!(digest));
            }
            Ok(entry)
        });
        entries.collect()
    }

    fn check<'a>(&self, extensions: &'a [Extension]) -> Result<Vec<&'a Extension>, Error> {
        // With a `-`, one delivery's prefix could begin with another's.
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        if !(1..=MAX_ID_BYTES).contains(&self.id.len()) || !self.id.chars().all(allowed) {
            return Err(Error::invalid(format!(
                "a delivery's id must be 1 to {MAX_ID_BYTES} lower-case letters and digits"
            )));
        }
        check_folder(&self.mount_path).map_err(|error| error.context("the mount path"))?;
        Extension::checked(extensions)
    }

    fn folder_of(&self, extension: &Extension) -> String {
        format!("{}/{}", self.mount_path, extension.name)
    }

    /// Meets the restricted Pod Security level, and spells out what the server would default.
    pub(super) fn confine(&self, container: Container, pod: &PodSpec) -> Container {
        let pod_user = pod.security_context.as_ref().and_then(|it| it.run_as_user);
        Container {
            image_pull_policy: Some(PULL_POLICY.into()),
            termination_message_path: Some("/dev/termination-log".into()),
            // So that a refused signature shows in the pod's status.
            termination_message_policy: Some("FallbackToLogsOnError".into()),
            resources: Some(self.resources.clone()),
            security_context: Some(SecurityContext {
                allow_privilege_escalation: Some(false),
                capabilities: Some(Capabilities {
                    drop: Some(vec!["ALL".into()]),
                    add: None,
                }),
                read_only_root_filesystem: Some(true),
                run_as_non_root: Some(true),
                run_as_user: pod_user.filter(|&user| user != 0).or(self.user),
                seccomp_profile: Some(SeccompProfile {
                    type_: "RuntimeDefault".into(),
                    localhost_profile: None,
                }),
                ..SecurityContext::default()
            }),
            ..container
        }
    }

    fn mount_all(
        &self,
        spec: &mut PodSpec,
        mounts: &[VolumeMount],
        prefix: &str,
    ) -> Result<(), Error> {
        let regular = || spec.containers.iter().map(|it| it.name.clone()).collect();
        let mut wanted: Vec<String> = self.containers.clone().unwrap_or_else(regular);
        let is_ours = |mount: &VolumeMount| mount.name.starts_with(prefix);

        for container in spec
            .containers
            .iter_mut()
            .chain(spec.init_containers.iter_mut().flatten())
        {
            let is_wanted = wanted
                .extract_if(.., |name| *name == container.name)
                .count()
                > 0;
            let mounts = if is_wanted { mounts } else { &[] };
            let mut others = container
                .volume_mounts
                .iter()
                .flatten()
                .filter(|it| !is_ours(it));
            let taken =
                others.find(|other| mounts.iter().any(|it| it.mount_path == other.mount_path));
            if let Some(taken) = taken {
                return Err(Error::invalid(format!(
                    "the container `{}` already mounts `{}` at {}",
                    container.name, taken.name, taken.mount_path
                )));
            }
            replace(&mut container.volume_mounts, mounts.to_vec(), is_ours);
        }
        match wanted.first() {
            Some(name) => Err(Error::invalid(format!("the pod has no container `{name}`"))),
            None => Ok(()),
        }
    }
}

pub(super) fn image_volume(name: String, image: &str) -> Volume {
    Volume {
        name,
        image: Some(ImageVolumeSource {
            reference: Some(image.to_owned()),
            pull_policy: Some(PULL_POLICY.into()),
        }),
        ..Volume::default()
    }
}

/// Puts `new` where our old items were, so that two deliveries never swap places. The first time,
/// they go in front, where init containers run before those that may need the files.
fn replace<T>(list: &mut Option<Vec<T>>, new: Vec<T>, is_ours: impl Fn(&T) -> bool) {
    let old = list.iter().flatten().position(&is_ours);
    if old.is_none() && new.is_empty() {
        return;
    }
    let (mut items, at) = (list.take().unwrap_or_default(), old.unwrap_or(0));
    items.retain(|item| !is_ours(item));
    items.splice(at..at, new);
    *list = Some(items).filter(|items| !items.is_empty());
}
