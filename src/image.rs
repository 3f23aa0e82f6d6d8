//! Decodes, edits, scales and compares screenshots. Screenshot assertions use this module to find
//! differences, and other code uses it to paint over private areas and to shrink pictures.

use std::io::Cursor;

/// A rectangle in an image: its left, top, right and bottom edges, in pixels.
pub(crate) type Area = [f64; 4];

/// Red, green and blue.
type Pixel = [u8; 3];

/// A decoded picture without transparency.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Image {
    pub width: usize,
    pub height: usize,
    /// Three bytes for each pixel (red, green and blue), row by row.
    bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ImageError {
    #[error("it is not a PNG that can be read: {0}")]
    Decode(#[from] png::DecodingError),
    #[error("it cannot be written as a PNG: {0}")]
    Encode(#[from] png::EncodingError),
    #[error("it is too large")]
    TooLarge,
}

impl Image {
    /// Decodes a PNG, and drops its alpha channel. Fails if the pixels would take 1 GiB or more.
    pub fn decode(png: &[u8]) -> Result<Self, ImageError> {
        let mut decoder =
            png::Decoder::new_with_limits(Cursor::new(png), png::Limits { bytes: 1 << 30 });
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let size = reader.output_buffer_size().filter(|size| *size < 1 << 30);
        let mut bytes = vec![0; size.ok_or(ImageError::TooLarge)?];
        let frame = reader.next_frame(&mut bytes)?;
        let channels = frame.color_type.samples();
        if channels != 3 {
            let mut rgb = Vec::with_capacity(bytes.len() / channels * 3);
            for pixel in bytes.chunks_exact(channels) {
                let grey = [pixel[0]; 3];
                rgb.extend_from_slice(if channels == 4 { &pixel[..3] } else { &grey });
            }
            bytes = rgb;
        }
        Ok(Self { width: frame.width as usize, height: frame.height as usize, bytes })
    }

    /// Returns the width and height of a PNG, reading only its header.
    pub fn size_of(png: &[u8]) -> Result<[usize; 2], ImageError> {
        let (width, height) = png::Decoder::new(Cursor::new(png)).read_header_info()?.size();
        Ok([width as usize, height as usize])
    }

    pub fn encode(&self) -> Result<Vec<u8>, ImageError> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header()?.write_image_data(&self.bytes)?;
        Ok(png)
    }

    /// Returns a white image.
    pub fn blank(width: usize, height: usize) -> Self {
        Self::from_fn(width, height, |_, _| [255; 3])
    }

    fn from_fn(width: usize, height: usize, mut pixel: impl FnMut(usize, usize) -> Pixel) -> Self {
        let mut bytes = Vec::with_capacity(width * height * 3);
        for y in 0..height {
            for x in 0..width {
                bytes.extend(pixel(x, y));
            }
        }
        Self { width, height, bytes }
    }

    /// Returns `None` for a position outside the image.
    fn pixel_at(&self, x: usize, y: usize) -> Option<Pixel> {
        let at = (y * self.width + x) * 3;
        (x < self.width && y < self.height)
            .then(|| [self.bytes[at], self.bytes[at + 1], self.bytes[at + 2]])
    }

    /// Paints every pixel that the area covers, even in part. The area may extend beyond the image.
    pub fn fill(&mut self, [left, top, right, bottom]: Area, colour: Pixel) {
        let span = |from: f64, to: f64, size: usize| {
            (from as usize).min(size)..(to.ceil() as usize).min(size)
        };
        for y in span(top, bottom, self.height) {
            for x in span(left, right, self.width) {
                self.bytes[(y * self.width + x) * 3..][..3].copy_from_slice(&colour);
            }
        }
    }

    /// Returns a copy that is scaled to `width`, with the same aspect ratio. Each new pixel copies
    /// the nearest old pixel.
    pub fn resized(&self, width: usize) -> Self {
        let step = self.width as f64 / width as f64;
        let source = |at: usize| ((at as f64 + 0.5) * step) as usize;
        let height = ((self.height as f64 / step) as usize).max(1);
        Self::from_fn(width, height, |x, y| self.pixel_at(source(x), source(y)).unwrap_or_default())
    }

    /// Returns a copy that is scaled down to the given size. Each new pixel is the mean of the
    /// pixels that it replaces, so thin lines are not lost.
    pub fn shrunk(&self, [width, height]: [usize; 2]) -> Self {
        let span =
            |at: usize, old: usize, new: usize| at * old / new..((at + 1) * old).div_ceil(new);
        Self::from_fn(width, height, |x, y| {
            let mut sums = [0; 3];
            let mut count = 0;
            for old_y in span(y, self.height, height) {
                for pixel in
                    span(x, self.width, width).filter_map(|old_x| self.pixel_at(old_x, old_y))
                {
                    sums = [0, 1, 2].map(|channel| sums[channel] + usize::from(pixel[channel]));
                    count += 1;
                }
            }
            sums.map(|sum| (sum / count) as u8)
        })
    }

    /// Counts the pixels that differ between two images of the same size. `threshold` is the change
    /// in a colour channel that is tolerated, from 0 (none) to 1 (any).
    pub fn count_differences(&self, other: &Self, threshold: f64) -> usize {
        let row_length = self.width * 3;
        let rows = self.bytes.chunks(row_length).zip(other.bytes.chunks(row_length));
        let pixels = rows.filter(|(a, b)| a != b).flat_map(|(a, b)| a.chunks(3).zip(b.chunks(3)));
        pixels.filter(|(a, b)| differ(a, b, threshold)).count()
    }

    /// Returns a pale copy of this image in which the pixels that differ from `other` are red. The
    /// result is large enough for both images, and is red where either image has no pixel.
    pub fn marked_against(&self, other: &Self, threshold: f64) -> Self {
        let (width, height) = (self.width.max(other.width), self.height.max(other.height));
        Self::from_fn(width, height, |x, y| match (self.pixel_at(x, y), other.pixel_at(x, y)) {
            (Some(a), Some(b)) if !differ(&a, &b, threshold) => a.map(|channel| 204 + channel / 5),
            _ => [255, 0, 0],
        })
    }
}

/// Returns whether any colour channel of two pixels differs by more than `threshold`. Channels are
/// compared one by one, so that a change of hue is noticed even if the brightness stays.
fn differ(a: &[u8], b: &[u8], threshold: f64) -> bool {
    a != b && a.iter().zip(b).any(|(a, b)| f64::from(a.abs_diff(*b)) > threshold * 255.0)
}
