//! Paths in commands that the user is to paste into a shell.

use std::path::Path;

use super::terminal::is_active;

/// A path as one argument. It has nothing that a terminal would act on, and still names the same file.
pub fn word(path: &Path) -> String {
    let is_like_option = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = if is_like_option { Path::new(".").join(path) } else { path.to_owned() };
    #[cfg(unix)]
    return for_posix(path.as_os_str().as_encoded_bytes());
    #[cfg(windows)]
    return for_windows(std::os::windows::ffi::OsStrExt::encode_wide(path.as_os_str()));
}

#[cfg(unix)]
fn for_posix(bytes: &[u8]) -> String {
    let is_plain = |symbol: char| symbol.is_alphanumeric() || "/.-_+,:@".contains(symbol);
    match str::from_utf8(bytes) {
        Ok(text) if text.chars().all(is_plain) => text.to_owned(),
        Ok(text) if !text.contains(is_active) => format!("'{}'", text.replace('\'', r"'\''")),
        _ => {
            let spell = |&byte: &u8| match char::from(byte) {
                symbol if byte.is_ascii() && is_plain(symbol) => symbol.to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("$'{}'", String::from_iter(bytes.iter().map(spell)))
        }
    }
}

/// Double quotes suit cmd and PowerShell alike. A name that either would expand within them is spelled
/// for PowerShell, and is then mere text to cmd. No file name has a `"`.
#[cfg(any(windows, test))]
fn for_windows(units: impl Iterator<Item = u16>) -> String {
    let is_plain = |symbol: char| symbol.is_alphanumeric() || r"\/.-_+:".contains(symbol);
    let symbols = Vec::from_iter(char::decode_utf16(units));
    let has_variable = symbols.iter().filter(|&symbol| *symbol == Ok('%')).count() > 1;
    let by_number = |unit: u16| format!("$([char]0x{unit:x})");
    let text = String::from_iter(symbols.into_iter().map(|symbol| match symbol {
        Ok(symbol @ ('$' | '`' | '“' | '”' | '„')) => format!("`{symbol}"),
        Ok(symbol) if is_active(symbol) || symbol == '%' && has_variable => {
            by_number(symbol as u16)
        }
        Ok(symbol) => symbol.to_string(),
        Err(error) => by_number(error.unpaired_surrogate()),
    }));
    // A backslash at the end would escape the closing quote.
    let end = if text.ends_with('\\') { r"\" } else { "" };
    if text.chars().all(is_plain) { text } else { format!("\"{text}{end}\"") }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// PowerShell 7 reads each word back as its name.
    #[test]
    fn powershell_expands_nothing_in_a_name() {
        for (name, word) in [
            (r"C:\night", r"C:\night"),
            ("my night 100%", r#""my night 100%""#),
            ("$HOME `n $(calc)", r#""`$HOME ``n `$(calc)""#),
            ("a”; calc", r#""a`”; calc""#),
            ("%TEMP%", r#""$([char]0x25)TEMP$([char]0x25)""#),
            ("a\u{202e}b", r#""a$([char]0x202e)b""#),
        ] {
            assert_eq!(for_windows(name.encode_utf16()), word);
        }
        assert_eq!(for_windows([0x61, 0xd800].into_iter()), r#""a$([char]0xd800)""#);
    }
}
