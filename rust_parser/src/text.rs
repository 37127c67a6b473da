//! A file's bytes as text, and the way back from an offset in the text to one in the file.

use std::borrow::Cow;

use crate::Refusal;
use crate::limits::Limit;

/// The character encoding of a note's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

impl Encoding {
    fn width(self, c: char) -> usize {
        match self {
            Self::Utf8 => c.len_utf8(),
            Self::Utf16Le | Self::Utf16Be => 2 * c.len_utf16(),
            Self::Windows1252 => 1,
        }
    }
}

/// The most decoded bytes that `Text::byte_offset` walks.
const CHECKPOINT_GAP: usize = 64;

/// Bytes 0x80 to 0x9F. The five that the code page leaves out are controls, as in browsers.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

/// A note's decoded text: no BOM and no NULs, line ends as they were.
#[derive(Clone, Debug)]
pub struct Text<'a> {
    text: Cow<'a, str>,
    encoding: Encoding,
    bom_len: usize,
    file_len: usize,
    /// Pairs of decoded offset and file offset, with no dropped NUL between one and the next.
    /// Empty when the text is borrowed.
    checkpoints: Vec<(usize, usize)>,
    /// The decoded offset of the first character that stands for bytes that could not be decoded,
    /// or could only be guessed at.
    doubt: Option<usize>,
}

impl<'a> Text<'a> {
    /// Detects the encoding and decodes. It refuses a file that is too large or is binary.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Refusal> {
        Limit::NOTE_BYTES.check(bytes.len(), 0)?;
        let text = Self::read(bytes);
        let only_nuls = text.text.is_empty() && bytes.len() > text.bom_len;
        if only_nuls || is_binary(&text.text) {
            return Err(Refusal {
                limit: None,
                line: 0,
                message: "binary data, not text: over a tenth of it is control characters".into(),
            });
        }
        Ok(text)
    }

    /// The text for display, whatever the bytes are.
    pub fn readable(bytes: &[u8]) -> Cow<'_, str> {
        Text::read(bytes).text
    }

    /// The decoded text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The encoding that was detected.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Whether the file starts with a byte order mark.
    pub fn has_bom(&self) -> bool {
        self.bom_len > 0
    }

    /// Where the character at `offset` of `as_str` starts in the file.
    pub fn byte_offset(&self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        let after = self.checkpoints.partition_point(|&(at, _)| at <= offset);
        let Some(&(from, in_file)) = self.checkpoints[..after].last() else {
            return self.bom_len + offset;
        };
        let walked: usize = self.text[from..]
            .char_indices()
            .take_while(|&(at, _)| from + at < offset)
            .map(|(_, c)| self.encoding.width(c))
            .sum();
        (in_file + walked).min(self.file_len)
    }

    /// What a reader should know about the decoding, and the first offset that it concerns.
    pub(crate) fn doubt(&self) -> Option<(usize, &'static str)> {
        let message = match self.encoding {
            Encoding::Windows1252 => "not valid UTF-8; read as Windows-1252",
            _ => "not valid UTF-16; what could not be decoded is read as U+FFFD",
        };
        Some((self.doubt?, message))
    }

    fn read(bytes: &'a [u8]) -> Self {
        let (encoding, bom_len) = match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Encoding::Utf8, 3),
            [0xFF, 0xFE, ..] => (Encoding::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Encoding::Utf16Be, 2),
            _ => (Encoding::Utf8, 0),
        };
        let mut text = Self {
            text: Cow::Borrowed(""),
            encoding,
            bom_len,
            file_len: bytes.len(),
            checkpoints: Vec::new(),
            doubt: None,
        };
        let content = &bytes[bom_len..];
        match encoding {
            Encoding::Utf16Le => text.fill(utf16(content, u16::from_le_bytes)),
            Encoding::Utf16Be => text.fill(utf16(content, u16::from_be_bytes)),
            _ => match str::from_utf8(content) {
                Ok(valid) if memchr::memchr(0, content).is_none() => text.text = valid.into(),
                Ok(valid) => text.fill(valid.chars().map(Ok)),
                Err(_) => {
                    text.encoding = Encoding::Windows1252;
                    text.fill(content.iter().map(|&byte| match byte {
                        0..0x80 => Ok(char::from(byte)),
                        0x80..0xA0 => Err(WINDOWS_1252[usize::from(byte - 0x80)]),
                        _ => Err(char::from(byte)),
                    }));
                }
            },
        }
        text
    }

    /// An `Err` holds a character that is a guess.
    fn fill(&mut self, chars: impl Iterator<Item = Result<char, char>>) {
        let mut text = String::with_capacity(self.file_len);
        let mut in_file = self.bom_len;
        let mut next_checkpoint = 0;
        for decoded in chars {
            let c = decoded.unwrap_or_else(|guess| {
                self.doubt.get_or_insert(text.len());
                guess
            });
            if c == '\0' {
                next_checkpoint = 0;
            } else {
                if text.len() >= next_checkpoint {
                    self.checkpoints.push((text.len(), in_file));
                    next_checkpoint = text.len() + CHECKPOINT_GAP;
                }
                text.push(c);
            }
            in_file += self.encoding.width(c);
        }
        self.text = text.into();
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> impl Iterator<Item = Result<char, char>> {
    let (pairs, odd) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().map(move |&pair| unit(pair)))
        .map(|c| c.map_err(|_| char::REPLACEMENT_CHARACTER))
        .chain(odd.iter().map(|_| Err(char::REPLACEMENT_CHARACTER)))
}

fn is_binary(text: &str) -> bool {
    // A pass with no branches clears nearly every note. 0xC2 leads the C1 controls.
    let suspect = |b: u8| (b < 9) | ((b > 13) & (b < 32)) | (b == 0x7F) | (b == 0xC2);
    if !text.bytes().fold(false, |any, b| any | suspect(b)) {
        return false;
    }
    let is_control = |c: &char| c.is_control() && !c.is_whitespace();
    text.chars().filter(is_control).count() * 10 > text.chars().count()
}
