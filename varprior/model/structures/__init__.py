"""The covariance of a component's levels, for each latent model. These modules load scipy.sparse."""
