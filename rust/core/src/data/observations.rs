//! One sample's probes, as every model receives them.

use std::ops::Range;

use crate::alleles::sites::Sites;
use crate::error::{Result, ensure};

/// Probes in genome order.
#[derive(Debug, Clone, Copy)]
pub struct Observations<'a> {
    /// Log2 ratios; NaN where missing.
    pub values: &'a [f64],
    /// Relative precisions; `None` if all are equal. Zero means missing.
    pub weights: Option<&'a [f64]>,
    /// Distance from the previous probe; ignored for the first of a chromosome.
    pub gaps: &'a [f64],
    /// The first probe of each chromosome, then the number of probes.
    pub offsets: &'a [u32],
    /// Whether each chromosome may set the baseline.
    pub autosomal: &'a [bool],
    /// Only the default model reads them.
    pub sites: Option<Sites<'a>>,
}

impl Observations<'_> {
    pub fn check(&self) -> Result<()> {
        let n = self.len();
        ensure(
            self.offsets.first() == Some(&0)
                && self.offsets.last().map(|&end| end as usize) == Some(n)
                && self.offsets.is_sorted_by(|a, b| a < b)
                && self.autosomal.len() + 1 == self.offsets.len(),
            "chromosome offsets must rise from 0 to the number of probes",
        )?;
        let usable = |x: &[f64]| x.len() == n && x.iter().all(|x| x.is_finite() && *x >= 0.0);
        ensure(usable(self.gaps), "each probe needs a finite distance of 0 or more")?;
        ensure(self.weights.is_none_or(usable), "each probe needs a finite weight of 0 or more")?;
        self.sites.map_or(Ok(()), |sites| sites.check(n))?;
        ensure((0..n).any(|t| self.is_observed(t)), "no probe has a usable value")
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn weight(&self, t: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[t])
    }

    pub fn is_observed(&self, t: usize) -> bool {
        self.values[t].is_finite() && self.weight(t) > 0.0
    }

    pub fn chromosomes(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    /// The values that are not missing, on the chosen chromosomes.
    pub fn values_on(&self, chosen: &[bool]) -> Vec<f64> {
        let probes = self.chromosomes().zip(chosen).filter(|(_, is)| **is).flat_map(|(on, _)| on);
        probes.filter(|&t| self.is_observed(t)).map(|t| self.values[t]).collect()
    }
}
