from sklearn.ensemble import ExtraTreesRegressor

from phatz import Estimates

NEEDS = {"training"}


def train(data):
    features, trees = data.features(), ExtraTreesRegressor(30, min_samples_leaf=3, random_state=data.seed)
    return features, trees.fit(features.colours(data.photometry), data.redshift, data.weight)


def estimate(state, photometry):
    features, trees = state
    return Estimates(z=trees.predict(features.colours(photometry)))
