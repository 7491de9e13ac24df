//! Reads a public key however it was pasted, and names what is there in its place.

use sigstore_types::DerPublicKey;

use crate::Error;

/// How PEM starts when it is in base64 once more, as in a Secret's `data`.
pub(crate) const ENCODED_START: &str = "LS0tLS1";

/// The one key in `text`. What stands around it, and all white space, is passed over.
pub(super) fn public_key(text: &str) -> Result<DerPublicKey, Error> {
    let (message, hint) = if text.contains("PRIVATE KEY-----") {
        (
            "this is a private key",
            "give the public one, which cosign writes to cosign.pub",
        )
    } else if text.matches("-----BEGIN ").count() > 1 {
        (
            "this holds several keys",
            "give each key as a signer of its own",
        )
    } else if let Ok(key) = DerPublicKey::from_pem(&on_one_line(text)) {
        return Ok(key);
    } else if text.contains("-----BEGIN PUBLIC KEY-----") {
        (
            "the PEM `PUBLIC KEY` is damaged or cut short",
            "copy the whole of cosign.pub again",
        )
    } else if text.contains("-----BEGIN CERTIFICATE-----") {
        (
            "this is a certificate, not a PEM `PUBLIC KEY`",
            "`openssl x509 -pubkey -noout` prints its key",
        )
    } else if text.trim_start().starts_with(ENCODED_START) {
        (
            "this is PEM in base64, as in a Secret's `data`",
            "decode it with `base64 -d`",
        )
    } else {
        (
            "this is not a PEM `PUBLIC KEY`",
            "give what cosign writes to cosign.pub",
        )
    };
    Err(Error::invalid(message).with_hint(hint))
}

/// PEM takes what precedes a blank line for headers, and JSON spells line ends out.
fn on_one_line(text: &str) -> String {
    let text = text.replace(r"\n", " ").replace(r"\r", " ");
    text.replace('\n', " ")
}
