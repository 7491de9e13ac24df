//! What a server says, and what other crates log of it. No real one answers like this.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::site::Site;
use crate::{HOSTILE, MARK, assert_inert};

/// Gives every request the same status and body, until the test ends.
fn serve(status: u16, body: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let length = body.len();
            let _ = write!(
                stream,
                "HTTP/1.1 {status} \u{9b}2J\r\nconnection: close\r\ncontent-length: {length}\r\n\
                 warning: 299 - \"\u{9b}2J\u{202e}\"\r\n\r\n{body}"
            );
            // Closing with a request's body unread would reset the connection.
            let _ = std::io::copy(&mut stream, &mut std::io::sink());
        }
    });
    address
}

#[test]
fn a_servers_error_is_escaped_or_left_out() {
    let in_every_dialect = json!({
        "kind": "Status", "status": "error", "code": 400, "reason": HOSTILE, "message": HOSTILE,
        "errorType": HOSTILE, "error": HOSTILE,
        "errors": [{"code": HOSTILE, "message": HOSTILE}],
    });
    let site = Site::new();
    let mut printed = String::new();
    for (status, body) in [
        (400, in_every_dialect.to_string()),
        (403, HOSTILE.to_owned()),
        (200, HOSTILE.to_owned()),
    ] {
        let address = serve(status, body);
        let kubeconfig = json!({
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": format!("http://{address}")}}],
        });
        site.write("kubeconfig", &json!([kubeconfig]));
        let (digest, cluster) = (
            "0".repeat(64),
            "--kubeconfig @kubeconfig --request-timeout 1s",
        );
        for line in [
            format!("scan --pack @pack --cluster {cluster}"),
            format!("lint @pack --cluster {cluster}"),
            format!("apply storage/grow-claim a -n shop --config @celpack.yaml {cluster}"),
            format!("scan --pack @pack @pack/fixtures --prometheus http://{address}"),
            format!("pull {address}/a@sha256:{digest} @pulled --plain-http --config @celpack.yaml"),
        ] {
            let outcome = site.run(&line);
            let text = assert_inert(&outcome, &line);
            assert_ne!(outcome.code, 0, "{line}: {text}");
            if line.starts_with("apply") {
                printed += &text;
            }
        }
    }
    assert!(printed.contains(MARK), "{printed}");
}
