//! Which keys, flags and variables hold secrets, going by their names.

/// Only the end of a longer name is looked at.
pub(super) const MAX_NAME_BYTES: usize = 64;

/// Make a name secret wherever they stand in it, as in `password_prod`.
const PASSWORDS: &[&str] = &["password", "passwd", "passphrase"];

/// Make a name secret when they end it, even with no break before them, as in `apitoken`.
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "secret", "token", "credential", "credentials", "authorization", "cookie", "pwd",
    "apikey", "apikeys", "appkey", "accesskey", "accountkey", "authkey", "clientkey",
    "encryptionkey", "licensekey", "licencekey", "masterkey", "privatekey", "secretkey",
    "sessionkey", "sharedkey", "signingkey", "sshkey", "subscriptionkey", "tlskey", "unsealkey",
    "dockerconfigjson", "dockercfg",
];

/// Make a name secret only as its whole last word: `db_pass`, but not `bypass`.
const LAST_WORDS: &[&str] = &["pass", "pw", "auth", "creds", "jwt", "psk", "passcode"];

/// Last words that change nothing, as in `client-key-data`.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "value", "data", "string", "base", "b", "hash", "hex", "pem", "json", "plain", "raw",
    "header", "old", "new", "v",
];

/// Last words of names that only point to a secret or describe one, as in `passwordSecretRef`.
#[rustfmt::skip]
const REFERENCES: &[&str] = &[
    "name", "names", "namespace", "ref", "refs", "selector", "file", "path", "dir", "url", "uri",
    "endpoint", "host", "port", "id", "arn", "type", "mode", "method", "length", "policy",
    "enabled", "required", "authentication", "encryption", "ttl", "timeout", "seconds", "expiry",
    "expiration", "count", "version", "user", "username", "stdin", "service", "operator",
];

/// Whether a value under this name should be hidden, whatever the name's case and punctuation.
pub(crate) fn is_secret_name(name: &str) -> bool {
    is_secret(name.as_bytes())
}

pub(super) fn is_secret(name: &[u8]) -> bool {
    // The domain of `password.example.com/owner` says nothing about the value.
    let name = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
    let mut name = Name::new(name);
    while name.words() > 1 && name.last_word_is(FILLERS) {
        name.pop_word();
    }
    if name.ends_with(ENDINGS) || name.last_word_is(LAST_WORDS) {
        return true;
    }

    // Variables are named more loosely than fields: `STRIPE_KEY`, `GITHUB_TOKEN_CI`.
    let suspect = name.mentions_password()
        || name.is_variable && (name.last_word_is(&["key"]) || name.has_word(ENDINGS));
    suspect && !name.last_word_is(REFERENCES) && !name.ends_with(&["publickey"])
}

/// A name's letters in lower case, and where its words start.
struct Name {
    letters: [u8; MAX_NAME_BYTES],
    len: usize,
    /// One bit for each letter.
    word_starts: u64,
    /// Whether it is written `LIKE_THIS`.
    is_variable: bool,
}

impl Name {
    fn new(text: &[u8]) -> Self {
        let text = text.last_chunk::<MAX_NAME_BYTES>().map_or(text, |end| end);
        let mut name = Self {
            letters: [0; MAX_NAME_BYTES],
            len: 0,
            word_starts: 0,
            is_variable: text.contains(&b'_') && !text.iter().any(u8::is_ascii_lowercase),
        };
        let mut previous = b' ';
        for &byte in text {
            if byte.is_ascii_alphabetic()
                && let Some(letter) = name.letters.get_mut(name.len)
            {
                let is_hump = previous.is_ascii_lowercase() && byte.is_ascii_uppercase();
                let starts_word = is_hump || !previous.is_ascii_alphabetic();
                *letter = byte.to_ascii_lowercase();
                name.word_starts |= u64::from(starts_word) << name.len;
                name.len += 1;
            }
            previous = byte;
        }
        name
    }

    fn letters(&self, from: usize) -> &[u8] {
        self.letters.get(from..self.len).unwrap_or_default()
    }

    fn words(&self) -> u32 {
        self.word_starts.count_ones()
    }

    fn last_word_start(&self) -> usize {
        self.word_starts.checked_ilog2().unwrap_or(0) as usize
    }

    fn pop_word(&mut self) {
        self.len = self.last_word_start();
        self.word_starts &= !(1 << self.len);
    }

    fn last_word_is(&self, words: &[&str]) -> bool {
        let last = self.letters(self.last_word_start());
        words
            .iter()
            .any(|word| word.len() == last.len() && ends_with(last, word))
    }

    fn ends_with(&self, endings: &[&str]) -> bool {
        let letters = self.letters(0);
        endings.iter().any(|end| ends_with(letters, end))
    }

    fn mentions_password(&self) -> bool {
        let mut starts = self.letters(0).windows(4).enumerate();
        starts.any(|(at, start)| {
            let is_here = |word: &&str| self.letters(at).starts_with(word.as_bytes());
            start == b"pass" && PASSWORDS.iter().any(is_here)
        })
    }

    fn has_word(&self, words: &[&str]) -> bool {
        let starts_word = |at: usize| at < self.len && self.word_starts >> at & 1 == 1;
        (0..self.len).filter(|&at| starts_word(at)).any(|at| {
            let is_here = |word: &&str| self.letters(at).starts_with(word.as_bytes());
            words
                .iter()
                .any(|word| is_here(word) && starts_word(at + word.len()))
        })
    }
}

/// Every key in a log is tested, and nearly all differ at once, so this saves calling `memcmp`.
fn ends_with(letters: &[u8], end: &str) -> bool {
    letters.last() == end.as_bytes().last() && letters.ends_with(end.as_bytes())
}
