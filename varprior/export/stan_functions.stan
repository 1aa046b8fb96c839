// Maps a value u that is roughly standard normal to the logit of a share, which can have a very
// long tail. Each pair of constants is for u below and above 0.
real share_stretch(real u, vector slope, vector far, vector knee) {
  return u < 0 ? slope[1] * u - far[1] * fdim(-u, knee[1])^4
               : slope[2] * u + far[2] * fdim(u, knee[2])^4;
}
real share_stretch_log_slope(real u, vector slope, vector far, vector knee) {
  int side = u < 0 ? 1 : 2;
  return log(slope[side] + 4 * far[side] * fdim(abs(u), knee[side])^3);
}

// PC prior on z = logit(w): exponential on the distance d of the share w from its base. logit_t
// and count are the eigenvalues that the design gives, and height is the density of d just below
// and just above the base.
real pc_share_lpdf(real z, data real base, data real rate, data vector height,
                   data vector logit_t, data vector count) {
  real log_w = log_inv_logit(z);
  real log_rest = log_inv_logit(-z);
  real gap = exp(log_w) - base;
  real spread = 0;  // d^2 / gap^2
  real slope = 0;
  for (i in 1:rows(count)) {
    real at_base = base * inv_logit(logit_t[i]) + (1 - base) * inv_logit(-logit_t[i]);
    real l = tanh(logit_t[i] / 2) / at_base;
    real x = gap * l;
    real log1p_x = log_sum_exp(log_w + log_inv_logit(logit_t[i]),
                               log_rest + log_inv_logit(-logit_t[i])) - log(at_base);
    spread += count[i] * l^2 * (abs(x) < 0.01
                                ? 0.5 - x * (1.0 / 3 - x * (0.25 - x * (0.2 - x / 6)))
                                : (x - log1p_x) / x^2);
    slope += count[i] * l^2 * exp(log_w + log_rest - log1p_x);
  }
  return log(height[gap < 0 ? 1 : 2]) - rate * abs(gap) * sqrt(spread)
         + log(slope) - 0.5 * log(4 * spread);
}

// PC prior on z = logit(w) where the base at w = 0 is singular, so that the distance is sqrt(w).
real pc_singular_share_lpdf(real z, data real rate, data real height) {
  real log_d = 0.5 * log_inv_logit(z);
  return log(height / 2) - rate * exp(log_d) + log_d + log_inv_logit(-z);
}
