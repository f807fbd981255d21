//! The model of Rueda & Díaz-Uriarte (2007), with the priors of the paper or of the R package.
