//! The formats of `-o`.

use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Detail,
    Gif,
    Html,
    Svg,
    Sok,
    Json,
    Csv,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "txt" => Self::Text,
            "out" => Self::Detail,
            "gif" => Self::Gif,
            "html" | "htm" => Self::Html,
            "svg" => Self::Svg,
            "sok" => Self::Sok,
            "json" => Self::Json,
            "csv" => Self::Csv,
            _ => return None,
        })
    }

    pub fn holds_several(self) -> bool {
        matches!(self, Self::Sok | Self::Json | Self::Csv)
    }
}
