//! Prefix sums of the whitened probes, which give the likelihood of any stretch in O(1).

use std::ops::{Add, Range, Sub};

use super::data::{Data, Probe};
use super::params::Correlation;

/// For `count` probes, the sum of squared residuals about a level μ is q − 2sμ + wμ².
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub w: f64,
    pub s: f64,
    pub q: f64,
    pub count: f64,
}

impl Sums {
    pub fn squares_about(&self, level: f64) -> f64 {
        (self.q - level * (2.0 * self.s - self.w * level)).max(0.0)
    }

    /// The same sums about their own mean, which keeps single precision accurate.
    #[inline(always)]
    pub fn centred(&self) -> Stretch<f32> {
        let mean = self.s / (self.w + 1e-9);
        let squares = (self.q - mean * self.s) as f32;
        Stretch { w: self.w as f32, mean: mean as f32, squares, count: self.count as f32 }
    }
}

impl Add for Sums {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            w: self.w + other.w,
            s: self.s + other.s,
            q: self.q + other.q,
            count: self.count + other.count,
        }
    }
}

impl Sub for Sums {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            w: self.w - other.w,
            s: self.s - other.s,
            q: self.q - other.q,
            count: self.count - other.count,
        }
    }
}

/// Probes whose sum of squared residuals about μ is squares + w(μ − mean)².
#[derive(Debug, Clone, Copy, Default)]
pub struct Stretch<T> {
    pub w: T,
    pub mean: T,
    pub squares: T,
    pub count: T,
}

/// One probe's whitened residual, a − bμ. Its density has the further factor `gain`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Residual {
    pub a: f32,
    pub b: f32,
    pub gain: f32,
}

impl Residual {
    /// After a redraw.
    #[inline(always)]
    pub fn fresh(probe: &Probe) -> Self {
        Self { a: probe.root * probe.y, b: probe.root, gain: 1.0 }
    }

    #[inline(always)]
    pub fn sums(&self, probe: &Probe) -> Sums {
        let (a, b) = (f64::from(self.a), f64::from(self.b));
        Sums { w: b * b, s: a * b, q: a * a, count: f64::from(probe.root > 0.0) }
    }
}

/// The sums at one value of the correlation, as if no probe were a redraw or an outlier.
#[derive(Debug, Clone)]
pub struct Prefix {
    /// By class: φ and 1/√(1 − φ²). Probes that are not linked use class 0, where φ = 0.
    whitening: [(f32, f32); 256],
    /// w, s and q of the probes before each probe.
    before: Vec<[f64; 3]>,
    /// The sum of ln gain over all probes.
    pub log_gain: f64,
}

impl Prefix {
    pub fn new(data: &Data, correlation: &Correlation) -> Self {
        let mut prefix = Self { whitening: [(0.0, 1.0); 256], before: Vec::new(), log_gain: 0.0 };
        prefix.rebuild(data, correlation);
        prefix
    }

    /// Frees the sums until the next `rebuild`.
    pub fn release(&mut self) {
        self.before = Vec::new();
    }

    pub fn rebuild(&mut self, data: &Data, correlation: &Correlation) {
        let at = correlation.at();
        self.log_gain = 0.0;
        for (class, &distance) in data.distances.iter().enumerate().skip(1) {
            let phi = at(distance);
            let gain = (1.0 - phi * phi).sqrt().recip();
            self.whitening[class] = (phi as f32, gain as f32);
            self.log_gain += data.links[class] * gain.ln();
        }
        let (mut total, mut previous) = (Sums::default(), &data.probes[0]);
        self.before.clear();
        self.before.extend(data.probes.iter().map(|probe| {
            let before = [total.w, total.s, total.q];
            total = total + whiten(&self.whitening, previous, probe).sums(probe);
            previous = probe;
            before
        }));
    }

    /// Reads what blocks at these probes will need. In so short a loop the cache misses overlap.
    #[inline(always)]
    pub fn warm(&self, data: &Data, probes: &[u32]) {
        let mut mixed = 0;
        for &t in probes {
            let (t, next) = (t as usize, data.n_probes().min(t as usize + 1));
            mixed ^= self.before[t][0].to_bits() ^ self.before[next][2].to_bits();
            mixed ^=
                u64::from(data.probes[t.saturating_sub(1)].y.to_bits() ^ data.probes[next].seen);
        }
        std::hint::black_box(mixed);
    }

    /// The residual of probe `t` after a stay.
    #[inline(always)]
    pub fn stayed(&self, data: &Data, t: usize) -> Residual {
        whiten(&self.whitening, &data.probes[t.saturating_sub(1)], &data.probes[t])
    }

    #[inline(always)]
    pub fn sums(&self, data: &Data, probes: Range<usize>) -> Sums {
        let at = |t: usize| {
            let [w, s, q] = self.before[t];
            Sums { w, s, q, count: f64::from(data.probes[t].seen) }
        };
        at(probes.end) - at(probes.start)
    }
}

#[inline(always)]
fn whiten(whitening: &[(f32, f32); 256], previous: &Probe, probe: &Probe) -> Residual {
    let (phi, gain) = whitening[usize::from(probe.link)];
    let (now, then) = (Residual::fresh(probe), Residual::fresh(previous));
    Residual { a: gain * (now.a - phi * then.a), b: gain * (now.b - phi * then.b), gain }
}
