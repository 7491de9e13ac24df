//! Finds credentials by their own shape, or by the fixed text around them.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

/// A pattern with a group hides only that group.
const SHAPES: [Shape; 23] = [
    // HTTP credentials outside a header.
    Shape::unless(r"(?i)\bbearer(?: +|%20)([\w.~+/=-]{6,})", is_word),
    Shape::unless(r"(?i)\bbasic +([a-z0-9+/]{8,}={0,2})", is_word),
    // JSON web tokens, whole or cut short.
    Shape::new(r"eyJ[\w-]{8,}={0,2}(?:\.[\w-]+={0,2}|\.\.[\w-]+)+|\beyJhbGci[\w-]+"),
    // A URL's password, up to the last `@`; one with a raw slash; a token in place of the user.
    Shape::new(r#"://[^\s:/"]*:([^\s/"]+)@"#),
    Shape::new(r#"://[\w.%+-]*:([0-9]*[^\s0-9/"@,;][^\s"@]{0,128})@[\w\[]"#),
    Shape::new(r"://([\w-]{20,})(?::[\w-]*)?@"),
    // Go's MySQL driver, and Oracle's.
    Shape::new(r"\w:([^\s:]{1,128})@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/([^\s@]{1,128})@"),
    // Signed URLs and webhooks.
    Shape::new(r"(?i)(?:[?&;]|\\u0026)(?:sig|key|[a-z-]{0,20}signature)=([\w%+/=.-]{12,})"),
    Shape::new(r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"),
    // A URL's path: Telegram's bots, and what follows a part that says it is a hook or a key.
    Shape::new(r"(?:/bot|\b)([0-9]{6,12}(?::|%3[Aa])AA[\w-]{30,})"),
    Shape::unless(
        r"(?i)https?://[\w.:/-]{1,128}?/(?:(?:web)?hook(?:s|b2)?(?:/catch/[0-9]+)?|tokens?|(?:api-?)?key)/([\w@=-]{16,}[\w@=/-]*)",
        is_name,
    ),
    // Commands whose flags have no telling name.
    Shape::new(r#"\bcurl\b[^\n]{0,128}? (?:-u ?|--user[ =])["']?[^\s:]{0,64}:([^\s"']+)"#),
    Shape::new(r"\b(?:mysql|mariadb)[a-z]{0,8}(?: [^\n]{0,128}?)? -p(\S+)"),
    Shape::new(
        r"(?:\bsshpass -p ?|\b(?:docker|podman|oras|registry) login(?: [^\n]{0,128}?)? -p )(\S+)",
    ),
    Shape::new(r"\bredis-cli(?: [^\n]{0,128}?)? -a (\S+)"),
    // SQL, prose and XML.
    Shape::new(r#"(?i)\b(?:password|passphrase|identified by) (?:'((?:[^'\n]|'')+)'|"([^"\s]+)")"#),
    Shape::unless(
        concat!(
            r"(?i)\b(?:password|passphrase|token|(?:api|access|secret|licen[cs]e) ?key|client secret)",
            r#"(?: (?:is|was|provided|used):?|:)? ["'`]?([\w+=!@#$%^&*~-][\w+/=!@#$%^&*~.-]{4,}[\w+=!@#$%^&*~-])"#,
        ),
        is_name,
    ),
    Shape::new(r"(?i)<[\w:-]{0,32}(?:password|passphrase|secret|token|apikey|accesskey)>([^<]+)</"),
    // AWS, Google and Azure.
    Shape::new(r"\b(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16,}"),
    Shape::new(
        r"\b(?:AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|[\w~.]{3}[0-9]Q~[\w~.-]{31,})",
    ),
    // GitHub, GitLab, and package and image registries.
    Shape::new(concat!(
        r"(?:gh[pousr]_|github_pat_)\w{20,}|\bgl(?:pat|rt|dt|ptt|cbt)-[\w.-]{20,}",
        r"|\b(?:npm_|hf_|do[opr]_v1_)[A-Za-z0-9]{30,}|\b(?:pypi-AgE|dckr_pat_)[\w-]{20,}",
    )),
    // Slack, Stripe, SendGrid, Grafana, Vault, age and model providers.
    Shape::new(concat!(
        r"\b(?:xox[abeprs]-[\w-]{10,}|xapp-[0-9]-[\w-]{10,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{20,}",
        r"|SG\.[\w-]{16,}\.[\w-]{16,}|gl(?:sa|c)_[\w+/=]{30,}|hv[sbr]\.[\w-]{20,}",
        r"|AGE-SECRET-KEY-1\w+|sk-(?:ant|proj)-[\w-]{20,}|sk-[A-Za-z0-9]{32,})",
    )),
    // A PEM block in base64, as in a kubeconfig, that says `PRIVATE KEY`.
    Shape::new(concat!(
        r"LS0tLS1CRUdJTiB(?:QUklWQVRFIEtFW|SU0EgUFJJVkFURSBLRV|FQyBQUklWQVRFIEtFW|PUEVOU1NIIFBSSVZBVEUgS0V)",
        r"[A-Za-z0-9+/=]*",
    )),
];

/// All shapes at once. Most text is clean, and pays for this pass alone.
static ANY: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = SHAPES.map(|shape| format!("(?:{})", shape.pattern));
    compile(&shapes.join("|"))
});

static EACH: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

pub(super) fn find(text: &[u8], spans: &mut Vec<Range<usize>>) {
    if !ANY.is_match(text) {
        return;
    }
    for (shape, regex) in SHAPES.iter().zip(&EACH) {
        for groups in regex
            .get_or_init(|| compile(shape.pattern))
            .captures_iter(text)
        {
            let secret = groups.iter().flatten().last();
            let secret = secret.filter(|secret| !(shape.is_harmless)(secret.as_bytes()));
            spans.extend(secret.map(|secret| secret.range()));
        }
    }
}

struct Shape {
    pattern: &'static str,
    is_harmless: fn(&[u8]) -> bool,
}

impl Shape {
    const fn new(pattern: &'static str) -> Self {
        Self::unless(pattern, |_| false)
    }

    const fn unless(pattern: &'static str, is_harmless: fn(&[u8]) -> bool) -> Self {
        Self {
            pattern,
            is_harmless,
        }
    }
}

/// Whether this reads as a word, a number or an object's name, and not as something made up.
fn is_name(text: &[u8]) -> bool {
    // The random end of a generated name has five characters, and `v1beta1` is a version.
    let looks_random = |part: &[u8]| {
        part.len() > 5
            && part.iter().any(u8::is_ascii_digit)
            && part.iter().any(u8::is_ascii_alphabetic)
            && !matches!(part, [b'v', b'1' | b'2', b'a' | b'b', ..])
    };
    !text.split(|byte| b"-/=.".contains(byte)).any(looks_random)
}

/// Whether this is the English of `basic authentication` or `Bearer realm=`.
fn is_word(text: &[u8]) -> bool {
    const STEMS: [&str; 12] = [
        "token",
        "auth",
        "credential",
        "header",
        "scheme",
        "realm",
        "error",
        "prefix",
        "config",
        "constraint",
        "valid",
        "check",
    ];
    let word = text
        .strip_suffix(b".")
        .or(text.strip_suffix(b"="))
        .unwrap_or(text);
    let has_stem = |stem: &&str| {
        let start = word.get(..stem.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(stem.as_bytes()))
    };
    word.iter().skip(1).all(u8::is_ascii_lowercase) && STEMS.iter().any(has_stem)
}

#[expect(clippy::expect_used, reason = "the patterns are constants, and tested")]
fn compile(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).build();
    regex.expect("a base pattern is valid")
}
