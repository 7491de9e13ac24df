//! Images and signed packs for the node. crane assembles them, so no container engine is needed.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Node, REGISTRY_IN_POD};
use crate::support::Run;

impl Node {
    /// Pushes `busybox`, and the image that holds a pod's namespaces.
    pub(crate) fn push_busybox(&self) {
        let [busybox, pause] = ["busybox", "pause"].map(|name| self.on_host(name));
        self.tool(&format!(
            "crane append --oci-empty-base -f busybox.tar -t {busybox}"
        ));
        self.tool(&format!(
            "crane mutate {busybox} --set-platform linux/amd64 --env PATH=/bin --cmd sh"
        ));
        self.tool(&format!(
            "crane mutate {busybox} --entrypoint sleep --cmd inf -t {pause}"
        ));
    }

    /// Pushes the files under `root` as the image `name`, on top of `base` or of nothing, and gives
    /// its reference by digest. `flags` are those of `crane mutate`, such as `--user=65532`.
    pub(crate) fn push_image(
        &self,
        name: &str,
        base: Option<&str>,
        root: &Path,
        flags: &[&str],
    ) -> String {
        let mut tar = self.command("tar --owner 0 --group 0 --mode a+rX -cf layer.tar -C");
        tar.arg(root).arg(".").run().exits(0);
        let image = self.on_host(name);
        let base = base.map_or("--oci-empty-base".into(), |base| {
            format!("--base {}", self.on_host(base))
        });
        self.tool(&format!("crane append {base} -f layer.tar -t {image}"));
        let mut mutate = self.command(&format!("crane mutate {image} --set-platform linux/amd64"));
        self.in_pod(&mutate.args(flags).run().exits(0).stdout)
    }

    /// The PEM of the key that signs this cluster's packs. It is also the file `cosign.pub`.
    pub(crate) fn public_key(&self) -> String {
        if !self.path("cosign.pub").exists() {
            self.tool("cosign generate-key-pair");
        }
        fs::read_to_string(self.path("cosign.pub")).unwrap()
    }

    /// Builds the pack in `directory`, and signs it in place with cosign.
    pub(crate) fn sign_pack(&self, directory: &Path) {
        self.public_key();
        self.celpack("build").arg(directory).run().exits(0);
        let offline = "--use-signing-config=false --tlog-upload=false";
        let mut sign = self.command(&format!("cosign sign-blob -y --key cosign.key {offline}"));
        sign.arg("--bundle")
            .arg(directory.join("pack.sigstore.json"));
        sign.arg(directory.join("pack.sum")).run().exits(0);
    }

    /// Pushes the pack in `directory`, and gives its reference by digest, for a volume or a pull.
    pub(crate) fn push_pack(&self, name: &str, directory: &Path) -> String {
        let mut push = self.celpack("push --plain-http");
        push.arg(directory).arg(self.on_host(name));
        self.in_pod(&push.run().exits(0).stdout)
    }

    /// Runs a program in the scratch directory, with the words of `line`. It must succeed.
    #[track_caller]
    pub(crate) fn tool(&self, line: &str) -> String {
        self.command(line).run().exits(0).stdout
    }

    fn command(&self, line: &str) -> Command {
        let (program, args) = line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        command.args(args.split(' ')).current_dir(self.path(""));
        command
            .env("HOME", self.path(""))
            .env("COSIGN_PASSWORD", "");
        command.env("KUBECONFIG", self.plane.kubeconfig());
        command
    }

    /// The host's name for the image that a pod calls `name`.
    fn on_host(&self, name: &str) -> String {
        format!("{}/library/{name}", self.registry.host())
    }

    fn in_pod(&self, reference: &str) -> String {
        let reference = reference.trim();
        reference.replace(self.registry.host(), REGISTRY_IN_POD)
    }
}

/// Copies a program to `path` under `root`, with the libraries that it links.
pub(crate) fn install_program(program: impl AsRef<Path>, root: &Path, path: &str) {
    let place = |path: &str| {
        let target = root.join(path.trim_start_matches('/'));
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        target
    };
    // The emulated guest hashes and unpacks each byte slowly.
    let mut strip = Command::new("strip");
    strip
        .arg(program.as_ref())
        .arg("-o")
        .arg(place(path))
        .run()
        .exits(0);
    let linked = Command::new("ldd")
        .arg(program.as_ref())
        .run()
        .exits(0)
        .stdout;
    for library in linked.split_whitespace().filter(|it| it.starts_with('/')) {
        fs::copy(library, place(library)).unwrap();
    }
}
