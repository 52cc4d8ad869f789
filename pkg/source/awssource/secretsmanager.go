package awssource

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// minVersionIDLength is the minimum length of a Secrets Manager version ID.
const minVersionIDLength = 32

type secretsManager struct{ client *secretsmanager.Client }

func (s secretsManager) read(ctx context.Context, ref source.Ref) (source.Content, error) {
	input := &secretsmanager.GetSecretValueInput{SecretId: &ref.Name}
	if ref.Version != "" {
		input.VersionId = &ref.Version
	}
	if ref.Stage != "" {
		input.VersionStage = &ref.Stage
	}
	output, err := s.client.GetSecretValue(ctx, input)
	if err != nil {
		return source.Content{}, err
	}
	data := output.SecretBinary
	if output.SecretString != nil {
		data = []byte(*output.SecretString)
	}
	id, err := parseIdentity(ref, output.ARN, output.Name)
	version := source.Version{Source: id, ID: aws.ToString(output.VersionId), CreatedAt: aws.ToTime(output.CreatedDate)}
	return source.NewContent(version, data), err
}

func (s secretsManager) listVersions(ctx context.Context, ref source.Ref) ([]source.HistoryEntry, error) {
	// Versions without a stage are deprecated, and are listed only on request. The order is unspecified, so all pages
	// are read.
	pages := secretsmanager.NewListSecretVersionIdsPaginator(s.client, &secretsmanager.ListSecretVersionIdsInput{
		SecretId: &ref.Name, IncludeDeprecated: new(true), MaxResults: new(int32(100)),
	})
	var versions []source.HistoryEntry
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Versions {
			versions = append(versions, source.HistoryEntry{
				ID: aws.ToString(entry.VersionId), CreatedAt: aws.ToTime(entry.CreatedDate),
				Stages: entry.VersionStages, Current: slices.Contains(entry.VersionStages, source.CurrentStage),
			})
		}
	}
	slices.Reverse(versions) // of two versions with equal creation times, the one listed later is treated as newer
	return versions, nil
}
