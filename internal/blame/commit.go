package blame

import (
	"context"
	"strings"

	"reins/store/query"
)

// shortestHash is how much of a hash git prints at the least.
const shortestHash = 7

// CommitCalls returns the calls that made the commits with a hash, which may be shorter or longer than the log has it.
func (r Reader) CommitCalls(ctx context.Context, hash string) (calls []query.Call, _ error) {
	sessions, err := r.Index.SessionsWithPrefix(ctx, hash[:min(len(hash), shortestHash)])
	if err != nil {
		return nil, err
	}
	for _, key := range sessions {
		commits, err := r.Insights.CommitsOf(ctx, key, 1)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			if commit.Hash != "" && (strings.HasPrefix(commit.Hash, hash) || strings.HasPrefix(hash, commit.Hash)) {
				calls = append(calls, query.Call{Session: key, Seq: commit.Seq})
			}
		}
	}
	return calls, nil
}
