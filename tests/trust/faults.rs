//! A registry that lies, stalls, truncates, redirects or never stops.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use celpack::files::Digest;
use serde_json::json;

use crate::double::Manner::{Dripping, Endless, Silent, Truncated};
use crate::double::{
    BUNDLE_KEY, Double, Request, Response, TAG_KEY, sample_manifest, sample_referrers,
};
use crate::site::{Expect, Site};
use crate::support::{Outcome, Run};

fn verify(
    key: &str,
    script: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
) -> Outcome {
    let registry = Double::start(script);
    Site::new().verify(registry.config(key))
}

#[test]
fn bytes_that_are_not_the_pinned_ones_are_untrusted() {
    for is_target in [Request::is_for_manifest, Request::is_for_layer] {
        let lie = move |request: &Request| {
            let mut response = Response::honest(request);
            response.body[20] ^= u8::from(is_target(request));
            Some(response)
        };
        verify(TAG_KEY, lie).fails(3, &["digest mismatch"]);
    }
}

#[test]
fn an_endless_answer_is_cut_off() {
    let endless = |status| Response::new(status, "").sent(Endless);
    for is_target in [Request::is_for_manifest, Request::is_for_layer] {
        verify(TAG_KEY, move |r| is_target(r).then(|| endless(200)))
            .fails(3, &["exceeds the limit"]);
    }
    verify(TAG_KEY, move |_| Some(endless(503))).fails(4, &["503"]);
    verify(BUNDLE_KEY, move |r| {
        r.has("/referrers/").then(|| endless(200))
    })
    .fails(3, &["referrers API", "exceeds the limit of 4 MiB"]);
}

#[test]
fn a_truncated_stalled_or_dripping_answer_is_an_outage() {
    for manner in [Truncated, Silent, Dripping] {
        let registry = Double::start(move |request| Some(Response::honest(request).sent(manner)));
        let mut config = registry.config(TAG_KEY);
        config["registries"][0]["timeout"] = "1s".into();
        Site::new().verify(config).fails(4, &["is unreachable"]);
    }
}

#[test]
fn a_closed_port_is_an_outage() {
    let mut config = Double::honest().config(TAG_KEY);
    let host = format!("127.0.0.1:{}", crate::support::free_ports());
    config["packs"][0]["image"] = format!("{host}/a@{}", Digest::of("")).into();
    Site::new()
        .verify(config)
        .fails(4, &[&format!("{host} is unreachable")]);
}

#[test]
fn a_passing_failure_is_retried_no_sooner_than_asked() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let log = times.clone();
    let flaky = move |request: &Request| {
        let mut times = log.lock().unwrap();
        times.push(Instant::now());
        match times.len() {
            1 => Some(Response::new(429, "").with("retry-after", "1")),
            2 => Some(Response::new(502, "")),
            3 => Some(Response::honest(request).sent(Truncated)),
            _ => None,
        }
    };
    verify(TAG_KEY, flaky).exits(0);
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn a_wait_beyond_the_deadline_is_not_begun() {
    for wait in [
        "86400",
        "18446744073709551615",
        "Fri, 01 Jan 2100 00:00:00 GMT",
    ] {
        let registry =
            Double::start(move |_| Some(Response::new(429, "").with("retry-after", wait)));
        Site::new()
            .verify(registry.config(TAG_KEY))
            .fails(4, &["429", "asks us to wait"]);
        assert_eq!(registry.seen().len(), 1);
    }
}

#[test]
fn an_outage_in_the_search_is_never_called_unsigned() {
    for (status, code) in [(500, 4), (403, 2)] {
        let script = move |r: &Request| r.has(".sig").then(|| Response::new(status, ""));
        let outcome = verify(TAG_KEY, script).fails(code, &["cannot finish the search"]);
        assert!(!outcome.stderr.contains("unsigned"));
        verify(BUNDLE_KEY, script).exits(0);
    }
}

#[test]
fn a_redirect_loop_ends() {
    let again = |r: &Request| Some(Response::new(307, "").with("location", &r.target));
    verify(TAG_KEY, again).fails(4, &["redirected more than 5 times"]);
}

#[test]
fn a_descriptors_urls_are_never_followed() {
    let elsewhere = Double::honest();
    let mut manifest = sample_manifest();
    let digest = manifest["layers"][0]["digest"].as_str().unwrap().to_owned();
    manifest["layers"][0]["urls"] = json!([format!("http://{}/{digest}", elsewhere.host)]);
    let pin = Digest::of(manifest.to_string());
    let registry = Double::start(move |request| {
        if request.has("/manifests/") {
            Some(Response::new(200, manifest.to_string()))
        } else {
            request.is_for_layer().then(|| Response::new(404, ""))
        }
    });
    let mut config = registry.config(TAG_KEY);
    config["packs"][0]["image"] = format!("{}/a@{pin}", registry.host).into();
    Site::new().verify(config).fails(2, &["404"]);
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn an_image_of_another_shape_is_refused_before_its_layers_are_fetched() {
    let (mut two, mut huge) = (sample_manifest(), sample_manifest());
    two["layers"] = json!([two["layers"][0], two["layers"][0]]);
    huge["layers"][0]["size"] = u64::MAX.into();
    let index = json!({"manifests": sample_referrers()});
    for (manifest, fault) in [
        (two, "has 2 layers"),
        (huge, "40 MiB"),
        (index, "is an index"),
    ] {
        let pin = Digest::of(manifest.to_string());
        let registry = Double::start(move |_| Some(Response::new(200, manifest.to_string())));
        let mut config = registry.config(TAG_KEY);
        config["packs"][0]["image"] = format!("{}/a@{pin}", registry.host).into();
        Site::new().verify(config).fails(2, &[fault]);
        assert!(!registry.seen().iter().any(Request::is_for_layer));
    }
}

#[test]
fn referrers_are_paged_past_broken_ones() {
    let paged = |request: &Request| {
        let page = request
            .target
            .split_once("?page=")
            .map_or(0, |(_, n)| n.parse().unwrap());
        let broken = [
            json!({"digest": "md5:0"}),
            json!({"digest": Digest::of("gone")}),
        ];
        let entries = [&broken[..], &sample_referrers()].concat();
        request.has("/referrers/").then(|| match page + 1 {
            next if next == entries.len() => Response::index(&entries[page..]),
            next => Response::index(&entries[page..next]).with(
                "link",
                format!("<?page=0>; rel=\"first\", <?page={next}>; rel=\"next\""),
            ),
        })
    };
    for key in ["cosign2-referrer-p256", BUNDLE_KEY, "cosign3-referrer-p384"] {
        assert_eq!(verify(key, paged).signers(), json!([key]));
    }
}

#[test]
fn a_flood_of_referrers_is_bounded_and_said_to_be() {
    let circular = |r: &Request| {
        r.has("/referrers/")
            .then(|| Response::index(&[]).with("link", "<?again>; rel=next"))
    };
    verify(BUNDLE_KEY, circular).fails(3, &["limit of 256 pages"]);

    let flood = |request: &Request| {
        let sbom = |n: u32| json!({"digest": Digest::of(n.to_be_bytes()), "artifactType": "sbom"});
        let entries = Vec::from_iter((0..1000).map(sbom).chain(sample_referrers()));
        request
            .has("/referrers/")
            .then(|| Response::index(&entries))
    };
    verify(BUNDLE_KEY, flood).exits(0);
    verify("cosign3-blob-p256", flood).fails(3, &["limit of 256 referrers"]);
}

#[test]
fn a_mirror_is_tried_first_and_a_copy_without_signatures_hides_nothing() {
    let origin = Double::honest();
    let stripped = || {
        Double::start(|r| (r.has("/referrers/") || r.has(".sig")).then(|| Response::new(404, "")))
    };
    let through = |mirror: &Double, origin: &Double| {
        let mut config = origin.config(TAG_KEY);
        config["registries"][0]["mirrors"] = json!([format!("{}/copies", mirror.host)]);
        let entry = mirror.config(TAG_KEY)["registries"][0].take();
        config["registries"].as_array_mut().unwrap().push(entry);
        Site::new().verify(config)
    };

    let mirror = Double::honest();
    through(&mirror, &origin).exits(0);
    assert!(mirror.seen()[0].has("/v2/copies/sample/") && origin.seen().is_empty());
    through(&stripped(), &origin).exits(0);
    let down = Double::start(|_| Some(Response::new(503, "")));
    through(&stripped(), &down).fails(3, &["may have lost its signature", "also tried", "503"]);
}

#[test]
fn a_proxy_is_used_from_the_config_or_the_environment() {
    let (site, proxy, registry) = (Site::new(), Double::honest(), Double::honest());
    let mut config = registry.config(TAG_KEY);
    site.configure(config.clone());
    let url = format!("http://{}", proxy.host);
    site.celpack("verify --config celpack.yaml")
        .env("HTTP_PROXY", &url)
        .run()
        .exits(0);
    config["registries"][0]["proxy"] = url.into();
    site.verify(config).exits(0);
    assert!(registry.seen().is_empty());
    assert_eq!(
        proxy.seen().iter().filter(|r| r.is_for_manifest()).count(),
        2
    );
}

#[test]
fn packs_are_pulled_in_parallel() {
    let arrived = AtomicUsize::new(0);
    let registry = Double::start(move |_| {
        arrived.fetch_add(1, Ordering::SeqCst);
        crate::support::eventually("all three", || {
            (arrived.load(Ordering::SeqCst) >= 3).then_some(())
        });
        Some(Response::new(404, ""))
    });
    let mut config = registry.config(TAG_KEY);
    let image = |n: u8| json!({"image": format!("{}/a@{}", registry.host, Digest::of([n]))});
    config["packs"] = json!([0, 1, 2].map(image));
    let outcome = Site::new().verify(config).exits(2);
    assert_eq!(outcome.stderr.matches("was not found").count(), 3);
}
