//! Finds a public key in PEM text, however it was pasted, and names what is there in its place.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::Error;

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
/// How PEM starts when it is in base64 once more, as in a Secret's `data`.
pub(crate) const ENCODED_START: &str = "LS0tLS1";

/// The DER of the one key in `text`. What stands around it, and all white space, is passed over.
pub(super) fn public_key(text: &str) -> Result<Vec<u8>, Error> {
    let refuse = |message: &str, hint: &str| Err(Error::invalid(message).with_hint(hint));
    let blocks = text.split(BEGIN).skip(1);
    let blocks = Vec::from_iter(blocks.filter_map(|block| block.split_once("-----")));
    match blocks.as_slice() {
        _ if text.contains("PRIVATE KEY-----") => refuse(
            "this is a private key",
            "give the public one, which cosign writes to cosign.pub",
        ),
        [_, _, ..] => refuse(
            "this holds several keys",
            "give each key as a signer of its own",
        ),
        [("PUBLIC KEY", rest)] => match decode(rest) {
            Some(der) => Ok(der),
            None => refuse(
                "the PEM `PUBLIC KEY` is damaged or cut short",
                "copy the whole of cosign.pub again",
            ),
        },
        [("CERTIFICATE", _)] => refuse(
            "this is a certificate, not a PEM `PUBLIC KEY`",
            "`openssl x509 -pubkey -noout` prints its key",
        ),
        [] if text.trim_start().starts_with(ENCODED_START) => refuse(
            "this is PEM in base64, as in a Secret's `data`",
            "decode it with `base64 -d`",
        ),
        _ => refuse(
            "this is not a PEM `PUBLIC KEY`",
            "give what cosign writes to cosign.pub",
        ),
    }
}

fn decode(rest: &str) -> Option<Vec<u8>> {
    let (body, _) = rest.split_once(END)?;
    // A key that was copied out of JSON has its line ends spelt out.
    let body = body.replace(r"\n", "").replace(r"\r", "");
    STANDARD
        .decode(String::from_iter(body.split_whitespace()))
        .ok()
}
