from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.tree import DecisionTreeClassifier

from naive_detectors import fit, group_of, score_new
from oddlens.detectors.families import classifiers
from oddlens.detectors.learning.labelled import Labelled

random = np.random.default_rng(0)
LABELS = random.choice(3, 300, p=[0.5, 0.3, 0.2])
NUMBERS = 1.2 * random.normal(size=(3, 4))[LABELS] + random.normal(size=(300, 4))
BITS = random.random((300, 12)) < random.uniform(0.2, 0.8, (3, 12))[LABELS]
LEVELS = random.binomial(3, random.uniform(0.3, 0.7, (3, 5))[LABELS])
OWN = np.arange(300), LABELS
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("values", [NUMBERS, BITS], ids=["numbers", "bits with copies"])
def test_confidence_equals_scikit_learn_out_of_fold(values):
    group = group_of(values, labels=LABELS)
    data = Labelled(group)
    folds = classifiers.deal_folds(data)[data.cases.of_sample]
    assert len(set(zip(group.distinct.of_row, folds, strict=True))) == len(group.distinct.points)
    scaled = values * np.sqrt(10 / data.points.numbers().var(axis=0).sum())
    model = LogisticRegression(tol=1e-8, max_iter=1000)
    chances = cross_val_predict(model, scaled, LABELS, cv=PredefinedSplit(folds), method="predict_proba")
    assert_allclose(fit("confidence", group).scores, 1 - chances.max(axis=1), atol=5e-3)
    by_label = fit("confidence", group, own_label=1)
    assert_allclose(by_label.scores, 1 - chances[OWN], atol=5e-3)
    whole = model.fit(scaled, LABELS).predict_proba(scaled)
    assert_allclose(score_new(by_label, values, LABELS), 1 - whole[OWN], atol=0.05)


@pytest.mark.parametrize(("values", "oracle"), [(BITS, BernoulliNB), (LEVELS, CategoricalNB)])
def test_naive_bayes_equals_scikit_learn(values, oracle):
    group, model = group_of(values, labels=LABELS), oracle(alpha=1).fit(values, LABELS)
    fitted = fit("naive-bayes", group)
    assert_allclose(np.exp(fitted.scores), 1 - model.predict_proba(values).max(axis=1))
    assert_allclose(score_new(fitted, values), fitted.scores)
    likelihoods = model.predict_joint_log_proba(values) - model.class_log_prior_
    assert_allclose(fit("naive-bayes", group, own_label=1).scores, -likelihoods[OWN])


def test_rules_equal_the_leaves_of_scikit_learn():
    leaves = DecisionTreeClassifier(min_samples_leaf=20, random_state=0).fit(NUMBERS, LABELS).apply(NUMBERS)
    expected = [(leaves == leaf).sum() / np.bincount(LABELS[leaves == leaf]).max() for leaf in leaves]
    fitted = fit("rules", group_of(1e9 + NUMBERS, labels=LABELS))
    assert_allclose(fitted.scores, expected)
    assert_allclose(score_new(fitted, 1e9 + NUMBERS), expected)


@pytest.mark.parametrize("key", ["confidence", "naive-bayes", "rules"])
def test_unlabelled_rows_are_scored_but_teach_nothing(key):
    values, labels = np.vstack([BITS, BITS[:50]]), np.append(LABELS, np.full(50, -1))
    scores = fit(key, group_of(values, labels=labels)).scores
    assert_allclose(scores[300:], scores[:50])
    # The folds of the regression differ a little.
    assert np.corrcoef(scores[:300], fit(key, group_of(BITS, labels=LABELS)).scores)[0, 1] > 0.85


@pytest.mark.parametrize("key", ["confidence", "naive-bayes", "rules"])
@pytest.mark.parametrize("labels", [np.full(300, -1), np.full(300, 2), np.arange(300)], ids=["0", "1", "300"])
def test_too_few_classes_get_a_notice_and_very_many_no_warning(key, labels):
    group = group_of(NUMBERS, labels=labels)
    assert np.isfinite(fit(key, group).scores).all()
    assert any("two classes" in notice for notice in group.notices) == (len(set(labels)) == 1)


def test_naive_bayes_of_one_class_scores_rare_values():
    chances = (BITS.sum(axis=0) + 1) / 302
    expected = -np.log(np.where(BITS, chances, 1 - chances)).sum(axis=1)
    assert_allclose(fit("naive-bayes", group_of(BITS)).scores, expected)


def test_a_lesson_from_a_large_set_keeps_the_sizes_of_the_classes():
    group = group_of(NUMBERS, labels=LABELS)
    data = Labelled(group)
    chosen, weights = data.lesson("It", 60)
    assert_array_equal(np.bincount(data.labels[chosen]), [20, 20, 20])
    assert_allclose(np.bincount(data.labels[chosen], weights), np.bincount(LABELS))
    assert "fitted on 60" in group.notices[0]


@pytest.mark.parametrize("values", [BITS, LEVELS], ids=["bits", "levels"])
def test_patterns_sum_the_support_of_frequent_items_and_pairs(values):
    itemsets = [[*combinations(enumerate(row), 1), *combinations(enumerate(row), 2)] for row in values]
    counts = Counter(itemset for own in itemsets[:250] for itemset in own)
    frequent = {itemset: count / 250 for itemset, count in counts.items() if count >= 25}
    expected = [1 - sum(frequent.get(itemset, 0) for itemset in own) / len(frequent) for own in itemsets]
    fitted = fit("patterns", group_of(values[:250]))
    assert_allclose([*fitted.scores, *score_new(fitted, values[250:])], expected)
    assert not fit("patterns", group_of(values), support=1).scores.any()
