use serde_json::json;

use proptest::prelude::*;

use super::*;
use crate::base::generated::check;
use crate::base::yaml;

/// Checks that exactly the parts between `«` and `»` are hidden.
#[track_caller]
fn assert_hides(cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases {
        let parts = || case.split(['«', '»']);
        let text: String = parts().collect();
        let masked = parts()
            .enumerate()
            .map(|(n, part)| if n % 2 == 0 { part } else { MASK });
        let expected: String = masked.collect();
        if redact(&text) != expected || redact(&expected) != expected {
            wrong.push(format!("{case}\n  gave {}", redact(&redact(&text))));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn with_pattern(pattern: &str) -> Redactor {
    Redactor::base().with([Pattern::compile(&pattern.to_owned().into()).unwrap()])
}

#[test]
fn values_of_secret_names_are_hidden() {
    assert_hides(&[
        "rootPassword: '«x»' in rbac.authorization.k8s.io/v1",
        "login failed: user=bob password=«hunter2» host=db",
        "login with password: «hunter2» was refused",
        "error: token: «password:» «hunter2»",
        "DB_PASSWORD=«a&b;c,d)e» STRIPE_KEY=«abc» GITHUB_TOKEN_CI=«abc» PGPASSWORD=«é»",
        "export AWS_SECRET_ACCESS_KEY=\"«wJal/K7+x»\" && run",
        "GET /login?user=a&access_token=«abc»&next=/ HTTP/1.1",
        "Server=db;User Id=sa;Password=«two words»;Initial Catalog=shop",
        "Driver=x;Pwd={«a;b»};Uid=sa",
        "AccountName=a;AccountKey=«YWJj+/==»;EndpointSuffix=core.windows.net",
        r#"{"user":"a","password":"«a\"b\\»","port":5432}"#,
        r#"{"api_key" : «12345», "a": 1}"#,
        r#"body="{\"clientSecret\":\"«a\\\"b»\",\"id\":1}""#,
        r#"{\\\"token\\\":\\\"«abc»\\\"}"#,
        r#"{"msg":"bad password=«abc»","level":"warn"}"#,
        r#""a: 1\npass: «abc»\nuser: b""#,
        "{'passwd': '«it''s»', :secret => \"«x»\"}",
        "password = «abc» (token := «def»)",
        "password: \"«cut short»\nnext line",
        "db:\n  password: «correct horse» # note\n  user: a",
        "db:\n  secretKey: |-\n    «one\n    two»\n  user: a",
        "map[Accept:[*/*] X-Api-Key:[«abc»] password:«def»]",
        "&Config{User:a,Password:«abc»,Host:b}",
        "EnvVar{Name:DB_PASSWORD,Value:«abc»,ValueFrom:nil,}",
        r#"[{"name":"API_TOKEN","value":"«abc»"},{"name":"MODE","value":"fast"}]"#,
        "- name: DB_PASS\n  value: «abc»\n- name: MODE\n  value: fast",
        "client-key-data: «YWJj»\ntls.key: «YWJj»\nexample.com/api-token: «abc»",
        "run --password «abc» --token=«def» -db-pass '«g h»' --verbose",
        r#"["--api-key", "«abc»", "--port", "80"]"#,
        "args:\n  - --password\n  - «abc»\n  - --fast",
    ]);
}

#[test]
fn credentials_are_hidden_by_their_shape() {
    assert_hides(&[
        "Authorization: Bearer «abc» was sent",
        "curl -H 'authorization: Basic «dXNlcjpwdw==»' https://a",
        "Authorization: «Digest username=\"a\", response=\"b\"»\nHost: a",
        "Cookie: «a=1; session=2»\nHost: a",
        "sent Bearer «abc.DEF-123_x» and Basic «dXNlcjpwYXNz» twice",
        "got «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_x». Next",
        "got «eyJhbGciOiJSUzI1NiIsImtp»",
        "postgres://app:«p@ss:w0rd»@db:5432/shop?sslmode=require",
        "redis://:«abc»@cache and amqp://a:«b/c#d»@mq/vhost",
        "https://«0123456789abcdef0123456789abcdef»@git.example/a.git",
        "root:«abc»@tcp(db:3306)/shop",
        "https://a.blob.example/b?sv=2024&sig=«abcDEF123%2Bxyz%3D»&se=1",
        "mysql -u root -p«abc» shop; curl -s -u me:«abc» https://a",
        "ALTER USER a WITH PASSWORD '«abc»'; <password>«abc»</password>",
    ]);

    // Put together here, so that secret scanners do not take this file for a leak.
    let prefixes = "AKIA ASIA AIza ya29. ghp_ ghs_ github_pat_ glpat- xoxb- sk_live_ hvs. npm_ sk-";
    for prefix in prefixes.split(' ') {
        assert_hides(&[&format!("using «{prefix}{}», twice", "A1B2".repeat(9))]);
    }
}

#[test]
fn secrets_in_a_path_or_a_sentence_are_hidden() {
    let random = "a1B2".repeat(9);
    assert_hides(&[
        &format!(r#"Post "https://api.telegram.org/bot«1234567890:AA{random}»/getMe": EOF"#),
        &format!("https://chat.example:8065/hooks/«{random}» answered 500"),
        &format!("https://a.webhook.office.com/webhookb2/«{random}@b/IncomingWebhook/c»"),
        &format!("https://maker.example/trigger/down/with/key/«{random}»?a=1"),
        "https://ci.example/webhook/«6f1c2f0e-8a55-4c3e-9d55-0a1b2c3d4e5f»",
        "login as admin with password «hunter2» failed",
        "the password is «S3cr3t!x». Change it",
        "Incorrect API key provided: «abcd1234efgh», and token '«9f86d081884c»' has expired",
        "https://svc.example/webhooks/validate-example-com-v1beta1-widget",
        "the password is incorrect; token kube-api-access-x7k2p expired; token audience mismatch",
        "the token expires_in 3600s; password length=12; access key rotation is due",
    ]);
}

#[test]
fn private_keys_are_hidden_whole_or_in_part() {
    let begin = "-----BEGIN RSA PRIVATE KEY-----";
    let end = "-----END RSA PRIVATE KEY-----";
    let line = "MIIE+/ab".repeat(8);
    assert_hides(&[
        &format!("key «{begin}\n{line}\nab==\n{end}» is bad"),
        &format!(r#"{{"a":"«{begin}\n{line}\n{end}»\n","b":1}}"#),
        &format!("cut short: «{begin}\n10:00 {line}\n10:01 MII»"),
        &format!("10:00 «{line}\n10:00 ab==\n10:00 {end}»\n10:01 ready"),
        &format!("«ab==\n{end}»\nready"),
    ]);

    let lines = ["start", begin, &line, end, "two\nlines"];
    let redacted = Redactor::base().redact_lines(&lines);
    assert_eq!(redacted, ["start", MASK, MASK, MASK, "two\nlines"]);
}

#[test]
fn what_only_mentions_a_secret_is_kept() {
    assert_hides(&[
        "apiVersion: rbac.authorization.k8s.io/v1",
        r#"MountVolume.SetUp failed for volume "token" : secret "db" not found"#,
        "couldn't find key password in Secret shop/db",
        "secretName: tls, secretKeyRef: a, passwordFile: /etc/pw, tokenExpirationSeconds: 3600",
        "secret: {secretName: tls}, imagePullSecrets: [a], automountServiceAccountToken: false",
        r#"{"secret":{"name":"db"},"password":"","token":null}"#,
        "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
        "open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory",
        r#"error getting secret: secrets "db" is forbidden"#,
        "password authentication failed for user \"app\" (using password: YES)",
        "invalid bearer token; basic authentication is off; Bearer realm=\"https://a\"",
        "ghcr.io/acme/vault-token:v1.2.3 token-service:8080 bypass=1 PWD=/app",
        "https://registry:5000/app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "uid 6f1c2f0e-8a55-4c3e-9d55-0a1b2c3d4e5f, ssh://git@example.com:22/a",
        "docker login --password-stdin -u me; run --token --verbose; password= user=a",
        "level=info msg=\"enter password:\" user=\"a\"",
        "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
    ]);
}

#[test]
fn json_is_redacted_in_keys_values_and_across_lines() {
    let mut value = json!({
        "a://u:one@h": 1,
        "a://u:two@h": 2,
        "args": ["--password", "abc", "--fast", "token=abc"],
        "env": [{"name": "DB_PASSWORD", "value": "abc"}, {"name": "MODE", "value": "fast"}],
        "log": ["-----BEGIN PRIVATE KEY-----", "abc", "-----END PRIVATE KEY-----", "ready"],
        "apiKeys": ["abc", 1234],
        "secret": {"secretName": "tls", "optional": true},
    });
    Redactor::base().redact_json(&mut value, usize::MAX);
    let expected = json!({
        "a://u:[REDACTED]@h": 1,
        "a://u:[REDACTED]@h (2)": 2,
        "args": ["--password", MASK, "--fast", "token=[REDACTED]"],
        "env": [{"name": "DB_PASSWORD", "value": MASK}, {"name": "MODE", "value": "fast"}],
        "log": [MASK, MASK, MASK, "ready"],
        "apiKeys": [MASK, MASK],
        "secret": {"secretName": "tls", "optional": true},
    });
    assert_eq!(value, expected);
}

#[test]
fn text_is_cut_only_after_it_is_redacted() {
    let text = "é postgres://app:hunter2@db/shop";
    for max in 0..40 {
        let cut = Redactor::base().redact_within(text, max);
        assert!(cut.len() <= max && !cut.contains(":h"), "{cut}");
    }

    let mut value = json!([{"a": "x".repeat(500), "b": 1}, 2, 3]);
    Redactor::base().redact_json(&mut value, 20);
    assert_eq!(
        value,
        json!([{"a": "xxxxxxxx…", "…": "1 more"}, "… 2 more"])
    );
}

#[test]
fn a_pack_s_pattern_only_adds() {
    // Were patterns applied in turn, this one would blind the base set.
    let redactor = with_pattern("password|LIC-[0-9]+|^id-.$");
    assert_eq!(
        redactor.redact("password=abc LIC-12"),
        "[REDACTED]=[REDACTED] [REDACTED]"
    );
    assert_eq!(redactor.redact("token=aLIC-1b c"), "token=[REDACTED] c");
    assert_eq!(redactor.redact_lines(&["a", "id-1"]), ["a", MASK]);
    assert_eq!(with_pattern("é.").redact("aéüb"), "a[REDACTED]b");
}

#[test]
fn bad_patterns_are_refused() {
    let cases = [
        ("'a(?=b)'", "(?=", "look-around"),
        ("a*", "a*", "empty text"),
        (r"a|\b", r"a|\b", "empty text"),
        ("(a{99}){99}", "(a{99}){99}", "more than 128 KiB"),
    ];
    for (text, underlined, cause) in cases {
        let source = yaml::document("r.yaml", text.as_bytes()).unwrap();
        let error = Pattern::compile(&source.deserialize().unwrap()).unwrap_err();
        assert_eq!(error.location().unwrap().underlined(), Some(underlined));
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn what_a_slow_pattern_cannot_search_is_hidden() {
    let quadratic = with_pattern("a.*b|a");
    assert_eq!(quadratic.redact("a a c"), "[REDACTED] [REDACTED] c");
    let text = format!("{}c", "a ".repeat(10_000));
    assert!(quadratic.redact(&text).ends_with(MASK));

    let exponential = with_pattern("[01]*1[01]{30}x");
    let words = prop::collection::vec(any::<u64>(), 1600);
    check(1, words.no_shrink(), |words| {
        let bits: String = words.iter().map(|word| format!("{word:064b}")).collect();
        assert_eq!(exponential.redact(&bits), MASK);
    });
    assert_eq!(exponential.redact("0101"), "0101");
}

#[test]
fn no_text_breaks_the_search_or_moves_a_line() {
    let pieces: Vec<&str> = concat!(
        "password~token~value~--pass~=~:~ ~\n~\r~\"~'~\\~{~}~[~]~|~;~,~é~a~://~@~Bearer ~",
        "-----BEGIN PRIVATE KEY-----~-----END PRIVATE KEY-----~[REDACTED]",
    )
    .split('~')
    .collect();
    let texts = prop::collection::vec(prop::sample::select(pieces), 0..16);
    check(20_000, texts, |pieces| {
        let text = pieces.concat();
        let lines: Vec<&str> = text.split('\n').collect();
        let redacted = Redactor::base().redact_lines(&lines);
        for (line, redacted) in lines.iter().zip(&redacted) {
            assert!(line == redacted || redacted.contains(MASK), "{text:?}");
        }
        for (index, masked) in mask_arguments(pieces.iter().copied()) {
            assert!(index < pieces.len() && masked.contains(MASK), "{text:?}");
        }
    });
}

#[test]
fn arguments_are_masked_as_one_command_and_keep_their_places() {
    for (arguments, expected) in [
        ("app|--password=a b|-v", "app|--password=[REDACTED]|-v"),
        ("--token|a b||--port|80", "--token|[REDACTED]||--port|80"),
        ("redis-cli|-h|db|-a|é1", "redis-cli|-h|db|-a|[REDACTED]"),
        ("-c|app --token=a1 run", "-c|app --token=[REDACTED] run"),
        ("--db=pg://a:b@c/d|x", "--db=pg://a:[REDACTED]@c/d|x"),
        ("--auth=false|--token=$(T)", "--auth=false|--token=$(T)"),
    ] {
        let mut masked: Vec<_> = arguments.split('|').map(str::to_owned).collect();
        for (index, text) in mask_arguments(arguments.split('|')) {
            masked[index] = text;
        }
        assert_eq!(masked.join("|"), expected);
    }
}
