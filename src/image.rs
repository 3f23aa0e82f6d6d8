//! Screenshots as pixels: painting over parts, and comparing two.

use std::io::Cursor;

/// Left, top, right and bottom.
pub(crate) type Area = [f64; 4];

type Pixel = [u8; 3];

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Image {
    pub width: usize,
    pub height: usize,
    /// Red, green and blue, row by row.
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
    pub fn decode(png: &[u8]) -> Result<Self, ImageError> {
        let mut decoder =
            png::Decoder::new_with_limits(Cursor::new(png), png::Limits { bytes: 1 << 30 });
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let size = reader.output_buffer_size().filter(|size| *size < 1 << 30);
        let mut bytes = vec![0; size.ok_or(ImageError::TooLarge)?];
        let frame = reader.next_frame(&mut bytes)?;
        bytes = match frame.color_type.samples() {
            3 => bytes,
            4 => bytes.chunks_exact(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect(),
            grey => bytes.chunks_exact(grey).flat_map(|pixel| [pixel[0]; 3]).collect(),
        };
        Ok(Self { width: frame.width as usize, height: frame.height as usize, bytes })
    }

    /// The width and height of a PNG, from its header.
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

    pub fn blank(width: usize, height: usize) -> Self {
        Self::from_fn(width, height, |_, _| [255; 3])
    }

    fn from_fn(width: usize, height: usize, mut pixel: impl FnMut(usize, usize) -> Pixel) -> Self {
        let mut bytes = Vec::with_capacity(width * height * 3);
        for y in 0..height {
            (0..width).for_each(|x| bytes.extend(pixel(x, y)));
        }
        Self { width, height, bytes }
    }

    fn at(&self, x: usize, y: usize) -> Option<Pixel> {
        let at = (y * self.width + x) * 3;
        (x < self.width && y < self.height)
            .then(|| [self.bytes[at], self.bytes[at + 1], self.bytes[at + 2]])
    }

    /// Paints every pixel that `area` touches.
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

    /// The same picture at another width.
    pub fn resized(&self, width: usize) -> Self {
        let step = self.width as f64 / width as f64;
        let source = |at: usize| ((at as f64 + 0.5) * step) as usize;
        let height = ((self.height as f64 / step) as usize).max(1);
        Self::from_fn(width, height, |x, y| self.at(source(x), source(y)).unwrap_or_default())
    }

    /// A smaller copy. Each pixel is the mean of those that it replaces, so thin lines are not
    /// lost.
    pub fn shrunk(&self, [width, height]: [usize; 2]) -> Self {
        let span =
            |at: usize, old: usize, new: usize| at * old / new..((at + 1) * old).div_ceil(new);
        Self::from_fn(width, height, |x, y| {
            let (mut sums, mut count) = ([0; 3], 0);
            for old_y in span(y, self.height, height) {
                for pixel in span(x, self.width, width).filter_map(|old_x| self.at(old_x, old_y)) {
                    sums = [0, 1, 2].map(|part| sums[part] + usize::from(pixel[part]));
                    count += 1;
                }
            }
            sums.map(|sum| (sum / count) as u8)
        })
    }

    /// How many pixels differ by more than `threshold`, from 0 to 1. The sizes must be the same.
    pub fn count_differences(&self, other: &Self, threshold: f64) -> usize {
        let line = self.width * 3;
        let rows = self.bytes.chunks(line).zip(other.bytes.chunks(line));
        let pixels = rows.filter(|(a, b)| a != b).flat_map(|(a, b)| a.chunks(3).zip(b.chunks(3)));
        pixels.filter(|(a, b)| differ(a, b, threshold)).count()
    }

    /// A pale copy with the differences in red, as large as both.
    pub fn marked_against(&self, other: &Self, threshold: f64) -> Self {
        let (width, height) = (self.width.max(other.width), self.height.max(other.height));
        Self::from_fn(width, height, |x, y| match (self.at(x, y), other.at(x, y)) {
            (Some(a), Some(b)) if !differ(&a, &b, threshold) => a.map(|part| 204 + part / 5),
            _ => [255, 0, 0],
        })
    }
}

/// By the largest change of one channel, so that a change of hue counts as one of lightness does.
fn differ(a: &[u8], b: &[u8], threshold: f64) -> bool {
    a != b && a.iter().zip(b).any(|(a, b)| f64::from(a.abs_diff(*b)) > threshold * 255.0)
}
