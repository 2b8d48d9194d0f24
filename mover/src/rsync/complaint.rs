//! Reads rsync's errors, such as `rsync: [receiver] write failed on "/volumes/data/a": No space left on device (28)`.

use rustix::io::Errno;

use crate::listing::path;

/// What a file that changes under rsync's hands or a broken connection causes. The next comparison shows what is left.
const PASSING: [Errno; 13] = [
    Errno::NOENT,
    Errno::NOTDIR,
    Errno::ISDIR,
    Errno::LOOP,
    Errno::STALE,
    Errno::EXIST,
    Errno::NOTEMPTY,
    Errno::NODATA,
    Errno::NXIO,
    Errno::INVAL,
    Errno::PIPE,
    Errno::CONNRESET,
    Errno::INTR,
];

/// The path and the cause, if the line tells of something that another try will not mend.
pub fn fatal(line: &str, folder: &str, place: &str) -> Option<String> {
    let (words, number) = line.strip_prefix("rsync: ")?.strip_suffix(')')?.rsplit_once(" (")?;
    let number: i32 = number.parse().ok()?;
    // Only a folder has a default ACL, and asking a file that has just taken its place is "denied".
    let is_no_folder = number == Errno::ACCESS.raw_os_error() && words.contains(", ACL_TYPE_DEFAULT): ");
    if is_no_folder || PASSING.iter().any(|errno| errno.raw_os_error() == number) {
        return None;
    }
    let (action, cause) = words.rsplit_once(": ")?;
    let quoted = action.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
    let subject = quoted.map_or(action, |(path, _)| path);
    let subject = subject.strip_prefix(folder).unwrap_or(subject).trim_start_matches(['/', '.']);
    let advice = if [Errno::NOSPC, Errno::DQUOT].iter().any(|errno| errno.raw_os_error() == number) {
        "; give the claim more room"
    } else {
        ""
    };
    Some(format!("cannot copy {} in {place}: {cause}{advice}", path::shown(&unescape(subject))))
}

/// rsync writes an unprintable byte as `\#012`.
fn unescape(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, rest)) = text.split_once("\\#") {
        bytes.extend_from_slice(plain.as_bytes());
        text = rest;
        match rest.split_at_checked(3).and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 8).ok()?, rest))) {
            Some((byte, rest)) => {
                bytes.push(byte);
                text = rest;
            }
            None => bytes.extend_from_slice(b"\\#"),
        }
    }
    bytes.extend_from_slice(text.as_bytes());
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_becomes_a_file_is_no_failure_and_a_real_denial_is() {
        let is_fatal = |kind: &str| {
            let line = format!("rsync: [sender] get_acl: sys_acl_get_file(data/6, {kind}): Permission denied (13)");
            fatal(&line, "/volumes", "the source").is_some()
        };
        assert_eq!(["ACL_TYPE_DEFAULT", "ACL_TYPE_ACCESS"].map(is_fatal), [false, true]);
    }
}
