//! The SEC's company facts: from one JSON document a firm to one row a firm and period.
//!
//! The caller names the lines that it wants, and the tags under which firms report each. `parse`
//! picks their facts out of a document, and `periods` gives each period its figures as first filed.

mod parse;
mod periods;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use zip::ZipArchive;

pub use parse::Lines;
pub use periods::Firm;

use crate::{Control, Error, Result, ensure};

/// Where a document is: a file of its own, or the member of a zip archive with this number.
pub type Location = (PathBuf, Option<usize>);

/// Reads the documents on all threads. Each thread holds one document at a time.
///
/// A document without a balance sheet, such as a fund's, gives no firm. One that is damaged or has
/// more than `max_bytes` gives the reason in place of a firm.
pub fn read(
    locations: &[Location],
    lines: &Lines,
    max_bytes: u64,
    control: &Control,
) -> Result<Vec<Result<Option<Firm>>>> {
    control.expect(locations.len());
    // One long task a thread, since opening an archive reads its whole directory.
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut reader = Reader { archive: None, text: Vec::new(), max_bytes };
        let mut firms = Vec::new();
        loop {
            control.check()?;
            let position = next.fetch_add(1, Relaxed);
            let Some(location) = locations.get(position) else { return Ok(firms) };
            let facts = reader.load(location).and_then(|text| parse::document(text, lines));
            firms.push((position, facts.map(|facts| periods::firm(facts, lines))));
            control.advance(1);
        }
    };
    let batches = (0..rayon::current_num_threads()).into_par_iter().map(work);
    let mut firms: Vec<_> = batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    firms.sort_unstable_by_key(|(position, _)| *position);
    Ok(firms.into_iter().map(|(_, firm)| firm).collect())
}

/// One thread's open archive, and the buffer that it reuses.
struct Reader<'a> {
    archive: Option<(&'a Path, ZipArchive<BufReader<File>>)>,
    text: Vec<u8>,
    max_bytes: u64,
}

impl<'a> Reader<'a> {
    fn load(&mut self, (path, member): &'a Location) -> Result<&[u8]> {
        self.text.clear();
        let source: Box<dyn Read> = match member {
            None => Box::new(File::open(path).map_err(unreadable)?),
            Some(number) => {
                if self.archive.as_ref().is_none_or(|(open, _)| open != path) {
                    let file = BufReader::new(File::open(path).map_err(unreadable)?);
                    self.archive = Some((path, ZipArchive::new(file).map_err(unreadable)?));
                }
                let (_, archive) = self.archive.as_mut().expect("it was just opened");
                Box::new(archive.by_index(*number).map_err(unreadable)?)
            }
        };
        source.take(self.max_bytes + 1).read_to_end(&mut self.text).map_err(unreadable)?;
        ensure!(
            self.text.len() as u64 <= self.max_bytes,
            "it has more than {} MB, which is the limit for one firm",
            self.max_bytes >> 20
        );
        Ok(&self.text)
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Invalid(error.to_string())
}
