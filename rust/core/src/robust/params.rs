//! The parameters of the default model.

/// The most states that a model may have.
pub const MAX_STATES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct State {
    /// μ, less the centre of the data.
    pub level: f64,
    /// w: a redraw picks the state with probability w/Σw.
    pub weight: f64,
    spread: f64,
    scale: f64,
    log_scale: f64,
}

impl State {
    /// A state whose noise has sd σ(1 + e^spread)/2, and so at least half the common σ.
    pub fn new(level: f64, weight: f64, spread: f64) -> Self {
        let scale = 0.5 * (1.0 + spread.exp());
        Self { level, weight, spread, scale, log_scale: scale.ln() }
    }

    /// ξ.
    #[inline]
    pub fn spread(&self) -> f64 {
        self.spread
    }

    /// σᵢ/σ.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.scale
    }

    #[inline]
    pub fn log_scale(&self) -> f64 {
        self.log_scale
    }
}

#[derive(Debug, Clone)]
pub struct Params {
    /// In order of level.
    pub states: Vec<State>,
    /// σ, the common sd of the noise.
    pub sigma: f64,
    /// ε.
    pub outlier_rate: f64,
    /// λ, in redraws per median gap.
    pub rate: f64,
    pub correlation: Correlation,
}

/// The correlation of neighbours' noise, which falls with their distance.
#[derive(Debug, Clone, Copy)]
pub struct Correlation {
    /// φ₀, its value at distance 0.
    pub peak: f64,
    /// log₂ of the distance at which it has halved.
    pub reach: f64,
}

impl Correlation {
    pub fn at(&self) -> impl Fn(f64) -> f64 + use<> {
        let (peak, decay) = (self.peak, (-self.reach).exp2());
        move |distance| peak / (1.0 + distance * decay)
    }
}

pub fn total_weight(states: &[State]) -> f64 {
    states.iter().map(|state| state.weight).sum()
}
