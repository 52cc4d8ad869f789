package awssource

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

type parameterStore struct{ client *ssm.Client }

func (p parameterStore) read(ctx context.Context, ref source.Ref) (source.Content, error) {
	name := formatParameterName(ref)
	if ref.IsPinned() {
		name += ":" + ref.Version + ref.Stage // a version number or a label
	}
	output, err := p.client.GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
	if err != nil {
		return source.Content{}, err
	}
	parameter := output.Parameter
	if parameter == nil {
		return source.Content{}, errors.New("the response contains no parameter")
	}
	// The response names a parameter of another account by its ARN, so take the path from the ARN.
	_, path, _ := strings.Cut(aws.ToString(parameter.ARN), ":parameter/")
	id, err := parseIdentity(ref, parameter.ARN, &path)
	version := source.Version{
		Source:    id,
		ID:        strconv.FormatInt(parameter.Version, 10),
		CreatedAt: aws.ToTime(parameter.LastModifiedDate),
	}
	return source.NewContent(version, []byte(aws.ToString(parameter.Value))), err
}

func (p parameterStore) listVersions(ctx context.Context, ref source.Ref) ([]source.HistoryEntry, error) {
	pages := ssm.NewGetParameterHistoryPaginator(p.client, &ssm.GetParameterHistoryInput{
		Name: new(formatParameterName(ref)), MaxResults: new(int32(50)),
	})
	var versions []source.HistoryEntry
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Parameters {
			versions = append(
				versions,
				source.HistoryEntry{
					ID:        strconv.FormatInt(entry.Version, 10),
					CreatedAt: aws.ToTime(entry.LastModifiedDate),
					Stages:    entry.Labels,
				},
			)
		}
	}
	slices.Reverse(versions) // the API returns them oldest first
	if len(versions) > 0 {
		versions[0].Current = true
	}
	return versions, nil
}

// formatParameterName adds the leading slash of a hierarchical name, which aws-ssm://a/b omits.
func formatParameterName(ref source.Ref) string {
	if strings.Contains(ref.Name, "/") && !arn.IsARN(ref.Name) {
		return "/" + strings.TrimPrefix(ref.Name, "/")
	}
	return ref.Name
}
