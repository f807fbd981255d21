//! The second coordinate of a state, where there are alleles: the lesser allele's share b.
//!
//! It takes one of a few values, the *columns* of a table of the sites' likelihood.

use std::sync::LazyLock;

use crate::alleles::sites::Sites;
use crate::alleles::sums::Sums;
use crate::mcmc::{Rng, uniform};
use crate::simd::Isa;

pub const COLUMNS: usize = 32;
pub type Table = Sums<COLUMNS>;
/// log₂ of a likelihood, by column.
pub type Scores = [f32; COLUMNS];
/// The column of a focal event, whose sites may have any share. Those of shared states come before it.
pub const ANY: usize = Table::ANY;
/// The prior probability of b = ½, which is column 0. The others are equally likely.
const BALANCED: f64 = 0.25;

/// From ½ to 0. They are closer near 0, where sites are more precise.
pub static SHARES: LazyLock<[f64; ANY]> =
    LazyLock::new(|| std::array::from_fn(|i| 0.5 * (1.0 - i as f64 / (ANY - 1) as f64).powf(1.3)));

pub fn table(isa: Isa, sites: &Sites, offsets: &[u32]) -> Table {
    Table::new(isa, sites, offsets, &*SHARES)
}

/// The prior of a state's column. Without alleles there is one.
#[derive(Debug, Clone, Copy)]
pub struct Columns {
    pub count: usize,
}

impl Columns {
    pub fn new(alleles: bool) -> Self {
        Self { count: if alleles { ANY } else { 1 } }
    }

    pub fn chance(self, column: usize) -> f64 {
        match column {
            _ if self.count == 1 => 1.0,
            0 => BALANCED,
            _ => (1.0 - BALANCED) / (ANY - 1) as f64,
        }
    }

    pub fn draw(self, rng: &mut Rng) -> usize {
        let point = if self.count == 1 { 0.0 } else { uniform(rng) };
        (1.0 + (point - BALANCED) / self.chance(1)).max(0.0) as usize
    }

    /// The column of greatest posterior probability.
    pub fn likeliest(self, scores: Option<Scores>) -> usize {
        let Some(scores) = scores else { return 0 };
        let best =
            (1..ANY).fold(1, |best, next| if scores[next] > scores[best] { next } else { best });
        let odds = (self.chance(0) / self.chance(1)).log2() as f32;
        if scores[0] + odds >= scores[best] { 0 } else { best }
    }
}
