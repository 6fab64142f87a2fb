//! The DSSE envelope around a statement.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(super) const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

/// A proof, as it is written to a file.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Envelope {
    /// The statement, in base64.
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub(super) payload: Vec<u8>,
    /// `application/vnd.in-toto+json`
    pub(super) payload_type: String,
    /// Empty in an unsigned proof.
    #[serde(default)]
    pub(super) signatures: Vec<Signature>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Signature {
    /// An armored SSH signature, in base64.
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub(super) sig: Vec<u8>,
}

impl Envelope {
    /// What a signature covers: DSSE's pre-authentication encoding.
    pub(super) fn signed_bytes(&self) -> Vec<u8> {
        let Self { payload, payload_type, .. } = self;
        let head = format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len());
        [head.as_bytes(), payload].concat()
    }
}

fn encode<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(bytes))
}

/// DSSE demands that readers take both alphabets.
fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let engine = if text.contains(['-', '_']) { URL_SAFE_PAD_INDIFFERENT } else { STANDARD_PAD_INDIFFERENT };
    engine.decode(text).map_err(|error| serde::de::Error::custom(format!("bad base64 ({error})")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_alphabets_give_the_same_signed_bytes() {
        for payload in ["+/8=", "-_8=", "-_8"] {
            let text = format!(r#"{{"payload": "{payload}", "payloadType": "é"}}"#);
            let envelope: Envelope = serde_json::from_str(&text).unwrap();
            assert_eq!(envelope.signed_bytes(), b"DSSEv1 2 \xc3\xa9 2 \xfb\xff");
        }
    }
}
