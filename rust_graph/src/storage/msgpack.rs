//! Writes msgpack values, and reads them in place.

use rmp::{decode, encode};

/// Writing to a `Vec` cannot fail, so the results are dropped.
pub(crate) struct Packer<'b>(pub &'b mut Vec<u8>);

impl Packer<'_> {
    pub fn array(&mut self, length: u32) -> &mut Self {
        _ = encode::write_array_len(self.0, length);
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        _ = encode::write_str(self.0, text);
        self
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        _ = encode::write_bin(self.0, bytes);
        self
    }

    pub fn flag(&mut self, flag: bool) -> &mut Self {
        _ = encode::write_bool(self.0, flag);
        self
    }

    pub fn int(&mut self, number: i64) -> &mut Self {
        _ = encode::write_sint(self.0, number);
        self
    }

    pub fn optional_int(&mut self, number: Option<i64>) -> &mut Self {
        match number {
            Some(number) => _ = self.int(number),
            None => _ = encode::write_nil(self.0),
        }
        self
    }
}

/// Each method gives `None` if the bytes that come next are not of its type.
pub(crate) struct Unpacker<'a>(pub &'a [u8]);

impl<'a> Unpacker<'a> {
    #[inline]
    pub fn array(&mut self) -> Option<u32> {
        if let [marker @ 0x90..0xA0, rest @ ..] = self.0 {
            self.0 = rest;
            return Some(u32::from(marker & 15));
        }
        decode::read_array_len(&mut self.0).ok()
    }

    #[inline]
    pub fn raw_text(&mut self) -> Option<&'a [u8]> {
        if let [marker @ 0xA0..0xC0, rest @ ..] = self.0 {
            self.0 = rest;
            return self.0.split_off(..usize::from(marker & 31));
        }
        let length = decode::read_str_len(&mut self.0).ok()?;
        self.0.split_off(..length as usize)
    }

    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        match self.raw_text()? {
            [] => Some(""),
            // SAFETY: ASCII is UTF-8. For short texts this test is much quicker than the full one.
            text if text.is_ascii() => Some(unsafe { str::from_utf8_unchecked(text) }),
            text => str::from_utf8(text).ok(),
        }
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = decode::read_bin_len(&mut self.0).ok()?;
        self.0.split_off(..length as usize)
    }

    #[inline]
    pub fn flag(&mut self) -> Option<bool> {
        let marker = *self.0.split_off_first()?;
        (marker | 1 == 0xC3).then_some(marker == 0xC3)
    }

    #[inline]
    pub fn int(&mut self) -> Option<i64> {
        if let [small @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Some(i64::from(*small));
        }
        decode::read_int(&mut self.0).ok()
    }

    pub fn optional_int(&mut self) -> Option<Option<i64>> {
        if *self.0.first()? == rmp::Marker::Null.to_u8() {
            self.0 = &self.0[1..];
            return Some(None);
        }
        self.int().map(Some)
    }
}
