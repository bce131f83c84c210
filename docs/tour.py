# %% [markdown]
# # A tour of phatz
# Run this file as it is, or open it as a notebook in VS Code or with Jupytext.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import phatz

work = Path(tempfile.mkdtemp(prefix="phatz-tour-"))

# %% [markdown]
# ## Score arrays
# Bare arrays are paired by position. Anything with ids is joined on them.

# %%
rng = np.random.default_rng(1)
z = rng.gamma(4, 0.2, 2000)
estimate = z + 0.03 * (1 + z) * rng.standard_t(3, len(z))
print(phatz.score(estimate, z)[["hsc.loss", "hsc.sigma", "hsc.outliers_conv"]])

# %% [markdown]
# ## Score PDFs, and draw on your own axes
# These Gaussians are too narrow for the errors above, and the PIT shows it.

# %%
grid = np.linspace(0, 4, 401)
pdfs = np.exp(-0.5 * ((grid - estimate[:, None]) / (0.02 * (1 + z[:, None]))) ** 2)
(card,) = phatz.evaluate(pdfs, z, grid=grid)
print(card.scores["all"]["pdf.coverage68"])

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
phatz.plot(card, "estimate", left)
phatz.plot(card, "pit", right)
figure.savefig(work / "tour.pdf")

# %% [markdown]
# ## Run codes on a challenge

# %%
challenge = phatz.build("phat0", work / "challenge", seed=1, test=1000, train=1000)
files = {code: phatz.run(code, challenge / "public", work / f"{code}.hdf5") for code in ("bayes", "knn")}
truth = pd.read_parquet(challenge / "private" / "truth.parquet")
print(phatz.score(files, truth, where="mag_r < 23.5")[["objects", "hsc.loss", "pdf.crps"]])
print(phatz.summarize(files["bayes"]).head())

# %% [markdown]
# ## Host it

# %%
receipt = phatz.submit(challenge, files["knn"], team="tour")
print(receipt.validation, receipt.summary()["metrics"]["hsc.loss"])
standings = pd.json_normalize(phatz.close(challenge))
print(standings[["rank", "team", "entry", "metrics.hsc.loss"]], challenge / "site" / "index.html")
