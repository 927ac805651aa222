"""A fit's draws as a file with a group "posterior", which `arviz.from_netcdf` reads."""

from pathlib import Path

import numpy as np

from .fitting import Fit


def save_draws(fit: Fit, subjects: list[str], simulated: bool, path: Path) -> None:
    import xarray

    named = {
        name: (("chain", "draw", "subject")[: own.ndim], own)
        for name, own in fit.draws.items()
        if not name.startswith("stick_") and own.ndim < 4 and (fit.distances or name != "group")
    }
    chains, draws = fit.draws["group"].shape[:2]
    places = {"chain": np.arange(chains), "draw": np.arange(draws), "subject": subjects}
    posterior = xarray.Dataset(named, places, {"simulated": int(simulated)})
    posterior.to_netcdf(path, group="posterior", engine="h5netcdf")
