//! Compresses a block's streams with zstd. That is C, so WebAssembly leaves them as they are.

#[cfg(not(target_family = "wasm"))]
#[derive(Default)]
pub struct Compressor {
    compressor: Option<zstd::bulk::Compressor<'static>>,
    decompressor: Option<zstd::bulk::Decompressor<'static>>,
    frame: Vec<u8>,
}

#[cfg(not(target_family = "wasm"))]
impl Compressor {
    pub fn compress(&mut self, stream: &[u8]) -> &[u8] {
        use zstd::zstd_safe::{CParameter, compress_bound};
        let compressor = self.compressor.get_or_insert_with(|| {
            let mut compressor = zstd::bulk::Compressor::new(1).expect("level 1 exists");
            // Short matches in such noisy bytes cost more than they save.
            compressor.set_parameter(CParameter::MinMatch(7)).expect("7 is in range");
            compressor
        });
        self.frame.clear();
        self.frame.reserve(compress_bound(stream.len()));
        compressor.compress_to_buffer(stream, &mut self.frame).expect("the buffer is large enough");
        &self.frame
    }

    /// Replaces `stream` with what the frame holds, which should be `most` bytes or fewer.
    pub fn decompress(&mut self, frame: &[u8], most: usize, stream: &mut Vec<u8>) -> Option<()> {
        stream.clear();
        stream.reserve(most);
        self.decompressor.get_or_insert_default().decompress_to_buffer(frame, stream).ok().map(drop)
    }
}

#[cfg(target_family = "wasm")]
#[derive(Default)]
pub struct Compressor;

#[cfg(target_family = "wasm")]
impl Compressor {
    pub fn compress<'a>(&mut self, stream: &'a [u8]) -> &'a [u8] {
        stream
    }

    pub fn decompress(&mut self, frame: &[u8], most: usize, stream: &mut Vec<u8>) -> Option<()> {
        (frame.len() <= most).then(|| frame.clone_into(stream))
    }
}
