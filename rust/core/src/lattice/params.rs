//! The parameters of a sample, and their priors.
//!
//! Each is a function of one *coordinate*, whose prior is N(0, 1); only the offset's is flat.

use super::evidence::Stretch;

pub const DIMENSIONS: usize = 15;
pub type Coordinates = [f32; DIMENSIONS];

pub const PURITY: usize = 0;
pub const OFFSET: usize = 1;
pub const LEVEL_SCATTER: usize = 2;
pub const GAMMA: usize = 3;
pub const FRACTION: usize = 4;
pub const SHARED: usize = 5;
const DIFFUSE: usize = 6;
pub const EVENTS: usize = 7;
const LATE_EVENTS: usize = 8;
pub const LOSSES: usize = 9;
pub const SHARE_SCATTER: usize = 10;
pub const BALANCE: usize = 11;
const COMPRESSION: usize = 12;
const NEUTRAL: usize = 13;
const AUTOZYGOUS: usize = 14;

/// Purity is a nearly uniform number to this power, since faint samples are common.
const PURITY_POWER: f32 = 1.4;
/// The offset's coordinate counts in this many log2 units, from the level of this ploidy.
const OFFSET_UNIT: f32 = 0.3;
const USUAL_PLOIDY: f32 = 2.6;
/// A stated ploidy is an estimate, and often a rounded one: its sd, and its greatest error.
const PLOIDY_ERROR: (f32, f32) = (0.2, 0.5);
/// Levels count as at most this far from the middle one, so that no amplicon sets the ploidy.
const CEILING: f32 = 2.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    NoTumour,
    Undoubled,
    Doubled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Sequencing,
    Array,
    Unknown,
}

/// What is known of a sample beforehand.
#[derive(Debug, Clone, Copy)]
pub struct Known {
    pub platform: Platform,
    pub has_alleles: bool,
    /// Whether homozygous sites have been left out.
    pub genotyped: bool,
    /// Whether each site sums up several SNPs, folded one by one.
    pub binned: bool,
    pub purity: Option<f32>,
    pub ploidy: Option<f32>,
    pub baseline: Option<f32>,
    /// The prior probability of a tumour, and that a tumour has doubled its genome.
    pub p_tumour: f32,
    pub p_doubled: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Params {
    pub kind: Kind,
    /// Without a tumour it is 1, since copies are then those of all cells.
    pub purity: f32,
    /// The level of the normal copy number.
    pub offset: f32,
    /// The factors by which the platform shrinks log2 ratios, and deviations of shares from ½.
    pub gamma: f32,
    pub compression: f32,
    /// The deviation that balance appears to have.
    pub balance: f32,
    /// The sds of a stretch's level and share about its point, however many probes it has.
    pub level_scatter: f32,
    pub share_scatter: f32,
    /// The share of the tumour cells in the main subclone.
    pub fraction: f32,
    /// The chances that a stretch is altered in that subclone, and in one of any other size.
    pub shared: f32,
    pub diffuse: f32,
    /// The expected gains and losses of each copy, before any doubling and after it.
    pub events: f32,
    pub late_events: f32,
    /// The share of those that are losses, and that of LOH in which the other allele is copied.
    pub losses: f32,
    pub neutral: f32,
    /// The chance that a long stretch is a run of homozygosity in the germline.
    pub autozygous: f32,
    /// Without a tumour, the chance that it has a mosaic event. A person with one often has more.
    pub mosaic: f32,
}

/// Where a sample's levels lie.
#[derive(Debug, Clone, Copy)]
pub struct Centre {
    /// The level of the median base.
    pub middle: f32,
    /// That of the mean number of copies, if γ is 1 and if it is ½.
    means: [f32; 2],
}

impl Centre {
    pub fn new(stretches: &[Stretch]) -> Self {
        let mut levels: Vec<_> = stretches.iter().map(|s| (s.level, s.bases)).collect();
        levels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (total, mut below) = (levels.iter().map(|(_, bases)| bases).sum::<f32>(), 0.0);
        let passes = |(_, bases): &&(f32, f32)| {
            below += bases;
            below >= 0.5 * total
        };
        let middle = levels.iter().find(passes).unwrap_or(&levels[0]).0;
        let mean = |power: f32| {
            let ratio = |level: f32| (power * (level - middle).clamp(-CEILING, CEILING)).exp2();
            let sum: f32 = levels.iter().map(|&(level, bases)| bases * ratio(level)).sum();
            middle + (sum / total).log2() / power
        };
        Self { middle, means: [1.0, 2.0].map(mean) }
    }

    /// The level of the mean number of copies is nearly linear in 1/γ.
    fn at(self, gamma: f32) -> f32 {
        self.means[0] + (self.means[1] - self.means[0]) * (gamma.recip() - 1.0)
    }
}

fn logistic(x: f32) -> f32 {
    (1.0 + (-x).exp()).recip()
}

impl Known {
    pub fn prior(&self, kind: Kind) -> f32 {
        // Only a tumour has a ploidy far from 2.
        let far = self.ploidy.map_or(0.0, |ploidy| ((ploidy - 2.0) / PLOIDY_ERROR.1).powi(2));
        let stated = if self.purity.is_some() { 1.0 } else { far.min(1.0) };
        let tumour = 1.0 - (1.0 - stated) * (1.0 - self.p_tumour);
        match kind {
            Kind::NoTumour => 1.0 - tumour,
            Kind::Undoubled => tumour * (1.0 - self.p_doubled),
            Kind::Doubled => tumour * self.p_doubled,
        }
    }

    /// Whether the prior of a coordinate is flat.
    pub fn is_flat(&self, coordinate: usize) -> bool {
        coordinate == OFFSET && self.baseline.or(self.ploidy).is_none()
    }

    /// Whether the likelihood depends on a coordinate.
    pub fn matters(&self, coordinate: usize, kind: Kind) -> bool {
        let tumour = kind != Kind::NoTumour;
        match coordinate {
            PURITY => tumour && self.purity.is_none(),
            OFFSET => self.baseline.is_none(),
            LEVEL_SCATTER | DIFFUSE => true,
            GAMMA => self.platform != Platform::Sequencing,
            LATE_EVENTS => kind == Kind::Doubled,
            SHARE_SCATTER | BALANCE | COMPRESSION => self.has_alleles,
            NEUTRAL => self.has_alleles && tumour,
            AUTOZYGOUS => self.has_alleles && !self.genotyped,
            _ => tumour,
        }
    }

    pub fn gamma(&self, coordinate: f32) -> f32 {
        match self.platform {
            Platform::Sequencing => 1.0,
            Platform::Array => 1.0 - 0.7 * logistic(0.3 + coordinate),
            Platform::Unknown => 1.0 - 0.7 * logistic(2.5 * coordinate - 2.0),
        }
    }

    pub fn params(&self, kind: Kind, z: &Coordinates, centre: Centre) -> Params {
        let compression = match self.platform {
            // Errors and mapping bias move shares by about a hundredth of their deviation.
            Platform::Sequencing => 0.03 * z[COMPRESSION],
            Platform::Array => logistic(2.0 * z[COMPRESSION] - 2.5),
            Platform::Unknown => logistic(2.5 * z[COMPRESSION] - 3.5),
        };
        let (gamma, compression) = (self.gamma(z[GAMMA]), 1.0 - 0.4 * compression);
        let purity = match kind {
            Kind::NoTumour => 1.0,
            _ => self
                .purity
                .unwrap_or_else(|| logistic(1.7 * z[PURITY]).powf(PURITY_POWER).max(1e-3)),
        };
        let level_at = |ploidy: f32| offset_at(centre, gamma, purity, ploidy);
        let offset = self.baseline.unwrap_or_else(|| match self.ploidy {
            _ if kind == Kind::NoTumour => {
                let unit = if self.is_flat(OFFSET) { OFFSET_UNIT } else { 0.1 * OFFSET_UNIT };
                centre.middle + unit * z[OFFSET]
            }
            Some(stated) => {
                let (sd, most) = PLOIDY_ERROR;
                level_at((stated + most * (z[OFFSET] * sd / most).tanh()).max(0.25))
            }
            None => level_at(USUAL_PLOIDY) + OFFSET_UNIT * z[OFFSET],
        });
        let (balance, doubt) = if self.binned { (0.06, 0.35) } else { (0.008, 0.8) };
        Params {
            kind,
            purity,
            offset,
            gamma,
            compression,
            balance: (balance * (doubt * z[BALANCE]).exp()).min(0.2),
            level_scatter: 0.12 * logistic(z[LEVEL_SCATTER] - 2.2),
            share_scatter: 0.018 * logistic(z[SHARE_SCATTER] - 1.7),
            fraction: 0.08 + 0.84 * logistic(1.1 * z[FRACTION] - 0.6),
            shared: 0.7 * logistic(1.6 * z[SHARED] - 2.0),
            diffuse: 0.7 * logistic(1.5 * z[DIFFUSE] - 3.0),
            events: 1.2 * logistic(0.9 * z[EVENTS] - 1.1),
            // A genome that was quiet before it doubled tends to stay so.
            late_events: 0.9 * logistic(0.4 * z[LATE_EVENTS] + 0.5 * z[EVENTS] - 0.6),
            mosaic: 0.1 * logistic(1.3 * z[DIFFUSE] - 3.7),
            losses: logistic(0.6 * z[LOSSES] + 0.4),
            neutral: logistic(0.9 * z[NEUTRAL] - 1.6),
            autozygous: if self.genotyped {
                0.0
            } else {
                0.4 * logistic(1.7 * z[AUTOZYGOUS] - 4.0)
            },
        }
    }

    /// The coordinates of a purity and a ploidy, as far as they are free. The others are as in `z`.
    pub fn place(&self, z: Coordinates, purity: f32, ploidy: f32, centre: Centre) -> Coordinates {
        let (mut z, share) = (z, purity.min(0.999).powf(1.0 / PURITY_POWER));
        z[PURITY] = if self.purity.is_none() { (share / (1.0 - share)).ln() / 1.7 } else { 0.0 };
        if self.is_flat(OFFSET) {
            let params = self.params(Kind::Undoubled, &z, centre);
            let wanted = offset_at(centre, params.gamma, params.purity, ploidy);
            z[OFFSET] += (wanted - params.offset) / OFFSET_UNIT;
        }
        z
    }
}

fn offset_at(centre: Centre, gamma: f32, purity: f32, ploidy: f32) -> f32 {
    centre.at(gamma) - gamma * (0.5 * purity * ploidy + 1.0 - purity).log2()
}

impl Params {
    /// The copies in the tumour cells that give a level, where normal cells have `normal`.
    pub fn copies(&self, level: f32, normal: f32) -> f32 {
        let ratio = ((level - self.offset) / self.gamma).min(20.0).exp2();
        normal * (ratio - 1.0 + self.purity) / self.purity
    }

    /// The level of some copies in the tumour cells, on an autosome.
    pub fn level(&self, copies: f32) -> f32 {
        self.offset + self.gamma * (0.5 * self.purity * copies + 1.0 - self.purity).max(0.01).log2()
    }

    pub fn ploidy(&self, centre: Centre) -> f32 {
        self.copies(centre.at(self.gamma), 2.0)
    }
}
