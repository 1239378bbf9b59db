"""Due-diligence briefs whose figures are proved by code."""
