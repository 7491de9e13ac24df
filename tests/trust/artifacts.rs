//! Packs that other tools pushed, and signatures that cosign kept in another repository.

use serde_json::json;

use crate::cosign::{BUNDLE, Lab, TAG, tool};
use crate::site::Expect;
use crate::support::Run;

/// Runs `oras push`, and gives the pinned reference.
fn oras_push(lab: &Lab, files: &str) -> String {
    let target = format!("{}/sample:v1", lab.registry.host());
    let line = format!("oras push --plain-http --format json {target} {files}");
    let pushed = tool(&lab.site, &line).json();
    pushed["reference"].as_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs cosign, oras and a registry"]
fn what_oras_and_flux_push_loads_once_it_is_signed() {
    let lab = Lab::start(false);
    let site = &lab.site;
    site.copy(&site.path("pack"), "packs/deep");
    site.write("config.json", "{}");
    tool(site, "tar czf flat.tgz -C pack .");
    tool(site, "tar czf nested.tgz pack");
    let flux = "--config config.json:application/vnd.cncf.flux.config.v1+json \
                flat.tgz:application/vnd.cncf.flux.content.v1.tar+gzip";
    let content = json!(site.build("pack"));
    for files in ["pack", "packs/deep", "flat.tgz", "nested.tgz", flux] {
        let image = oras_push(&lab, files);
        lab.verify("p256", json!({"image": image}))
            .fails(3, &["is unsigned"]);
        lab.sign("cosign", "sign", "p256", &image);
        let verified = lab.verify("p256", json!({"image": image})).exits(0);
        assert_eq!(verified.json()["packs"][0]["contentDigest"], content);
    }

    lab.sign(
        "cosign",
        "sign-blob",
        "p256",
        "--bundle pack/a.sigstore.json pack/pack.sum",
    );
    lab.verify("p256", json!({"image": oras_push(&lab, "pack")}))
        .exits(0);

    // With a file beside the folder, it is not plain which is the pack.
    site.write("z.txt", "");
    tool(site, "tar czf more.tgz pack z.txt");
    lab.verify("p256", json!({"image": oras_push(&lab, "more.tgz")}))
        .fails(3, &["pack.sum is missing"]);
}

#[test]
#[ignore = "needs cosign and a registry"]
fn signatures_are_followed_to_another_repository() {
    let (lab, other) = (Lab::start(false), Lab::start(false));
    for (cosign, form, host) in [
        ("cosign2", TAG, lab.registry.host()),
        ("cosign", BUNDLE, lab.registry.host()),
        ("cosign2", TAG, other.registry.host()),
    ] {
        let (image, signatures) = (lab.push(cosign), format!("{host}/{cosign}-signatures"));
        let offline = if cosign == "cosign" {
            "--use-signing-config=false"
        } else {
            ""
        };
        let line = format!(
            "env COSIGN_REPOSITORY={signatures} {cosign} sign {form} -y --key p256.key \
             --tlog-upload=false {offline} {image}"
        );
        tool(&lab.site, &line);
        lab.verify("p256", json!({"image": image}))
            .fails(3, &["is unsigned", "`signatureRepository`"]);
        if host == lab.registry.host() {
            let pack = json!({"image": image, "signatureRepository": signatures});
            lab.verify("p256", pack).exits(0);
        }

        let layout = tempfile::tempdir().unwrap();
        let flags = format!("--key p256.pub --plain-http --signature-repository {signatures}");
        let mut pull = lab.site.celpack(&format!("pull --layout {flags} {image}"));
        pull.arg(layout.path()).run().exits(0);
        let digest = image.split('@').nth(1);
        lab.verify("p256", json!({"layout": layout.path(), "digest": digest}))
            .exits(0);
    }
}
