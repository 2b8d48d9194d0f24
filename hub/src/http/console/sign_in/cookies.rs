//! Secrets that the browser keeps and no script can read.

use axum::http::{HeaderMap, HeaderValue, header};

use crate::http::Refusal;

/// Browsers keep 4,096 bytes a cookie, and tokens that list many groups are longer.
const PART_BYTES: usize = 3_800;
const PARTS: usize = 4;
const ATTRIBUTES: &str = "Path=/; Secure; HttpOnly; SameSite=Strict";

#[derive(Clone, Copy)]
pub struct Cookie(&'static str);

/// The user's Kubernetes token.
pub const TOKEN: Cookie = Cookie("token");
/// The identity provider's refresh token.
pub const RENEWAL: Cookie = Cookie("renewal");
/// The secrets of a sign-in that is under way at the identity provider.
pub const ATTEMPT: Cookie = Cookie("attempt");

impl Cookie {
    /// The prefix keeps other hosts of the domain from setting it.
    fn name(self, part: usize) -> String {
        format!("__Host-transship-{}-{part}", self.0)
    }

    fn part(self, request: &HeaderMap, part: usize) -> Option<&str> {
        let lines = request.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
        let mut pairs = lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
        let name = self.name(part);
        pairs.find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    pub fn read(self, request: &HeaderMap) -> Option<String> {
        Some((0..PARTS).map_while(|part| self.part(request, part)).collect::<String>()).filter(|it| !it.is_empty())
    }

    /// The headers that make it hold this value until the browser closes. An empty value removes it.
    pub fn write(self, request: &HeaderMap, value: &str, response: &mut HeaderMap) -> Result<(), Refusal> {
        let unfit = || Refusal::bad_request("a cookie cannot hold this token; copy it whole, and nothing beside it");
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !br#"",;\"#.contains(&byte);
        if value.len() > PARTS * PART_BYTES || !value.bytes().all(is_plain) {
            return Err(unfit());
        }
        let mut pieces = value.as_bytes().chunks(PART_BYTES).map(String::from_utf8_lossy);
        for part in 0..PARTS {
            let line = match pieces.next() {
                Some(piece) => format!("{}={piece}; {ATTRIBUTES}", self.name(part)),
                None if self.part(request, part).is_some() => format!("{}=; Max-Age=0; {ATTRIBUTES}", self.name(part)),
                None => continue,
            };
            response.append(header::SET_COOKIE, HeaderValue::try_from(line).map_err(|_| unfit())?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_value_replaces_the_one_before(lengths in prop::collection::vec(0..=PARTS * PART_BYTES, 1..5)) {
            let (mut jar, mut request) = (BTreeMap::new(), HeaderMap::new());
            for length in lengths.into_iter().chain([0]) {
                let (value, mut response) = ("a.b=c_".chars().cycle().take(length).collect::<String>(), HeaderMap::new());
                TOKEN.write(&request, &value, &mut response).unwrap();
                for line in response.values().map(|line| line.to_str().unwrap()) {
                    let pair = line.split(';').next().unwrap();
                    jar.insert(pair.split('=').next().unwrap().to_owned(), pair.to_owned());
                    jar.retain(|_, kept| kept != pair || !line.contains("Max-Age=0"));
                }
                request.insert(header::COOKIE, Vec::from_iter(jar.values().cloned()).join("; ").parse().unwrap());
                prop_assert_eq!(TOKEN.read(&request).unwrap_or_default(), value);
            }
            prop_assert!(jar.is_empty());
        }
    }

    #[test]
    fn a_value_cannot_add_attributes_or_headers() {
        for value in ["a; Domain=example.com", "a\r\nx: y", "a b", "é", &"a".repeat(PARTS * PART_BYTES + 1)] {
            assert!(TOKEN.write(&HeaderMap::new(), value, &mut HeaderMap::new()).is_err(), "{value:.30}");
        }
    }
}
