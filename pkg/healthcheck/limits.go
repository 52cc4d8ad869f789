package healthcheck

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// compareWithLimits fails if any series is beyond a limit, and passes only if each is a number within them.
// It names no series, because a label can contain a secret value.
func compareWithLimits(value model.Value, check config.PrometheusCheck, query string) verify.Sample {
	all, isNumeric := listNumbers(value)
	numbers := slices.DeleteFunc(slices.Clone(all), math.IsNaN)
	above := slices.DeleteFunc(
		slices.Clone(numbers),
		func(n float64) bool { return check.Max == nil || n <= *check.Max },
	)
	below := slices.DeleteFunc(
		slices.Clone(numbers),
		func(n float64) bool { return check.Min == nil || n >= *check.Min },
	)
	sample := verify.Sample{Outcome: verify.OutcomeFailed, Hint: formatQueryHint(query)}
	switch {
	case !isNumeric:
		return newErrorSample(
			"returned a range, a string or a histogram",
			"make its query return a number for each series",
		)
	case len(above) > 0:
		sample.Detail = fmt.Sprintf("returned %s, above its max of %g%s",
			formatNumber(slices.Max(above), *check.Max), *check.Max, formatShare(len(above), len(all)))
	case len(below) > 0:
		sample.Detail = fmt.Sprintf("returned %s, below its min of %g%s",
			formatNumber(slices.Min(below), *check.Min), *check.Min, formatShare(len(below), len(all)))
	case len(all) == 0:
		sample.Outcome, sample.Detail = verify.OutcomeNoData, "returned no data"
	case len(numbers) < len(all):
		sample.Outcome, sample.Detail = verify.OutcomeNoData, "returned NaN"+formatShare(
			len(all)-len(numbers),
			len(all),
		)
	default:
		return verify.Sample{Outcome: verify.OutcomePassed}
	}
	return sample
}

func listNumbers(value model.Value) (numbers []float64, isNumeric bool) {
	switch value := value.(type) {
	case *model.Scalar:
		return []float64{float64(value.Value)}, true
	case model.Vector:
		for _, series := range value {
			if series == nil || series.Histogram != nil {
				return nil, false
			}
			numbers = append(numbers, float64(series.Value))
		}
		return numbers, true
	default:
		return nil, false
	}
}

// formatNumber rounds to six digits, unless the result would no longer be on the same side of the limit.
func formatNumber(number, limit float64) string {
	text := fmt.Sprintf("%.6g", number)
	if rounded, _ := strconv.ParseFloat(text, 64); rounded == limit || (rounded > limit) != (number > limit) {
		return fmt.Sprint(number)
	}
	return text
}

func formatShare(count, totalCount int) string {
	if totalCount == 1 {
		return ""
	}
	return fmt.Sprintf(" (%d of %d series)", count, totalCount)
}

func formatQueryHint(query string) string {
	return "run its query in Prometheus: " + strings.Join(strings.Fields(query), " ")
}
