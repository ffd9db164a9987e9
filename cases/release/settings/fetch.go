package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/google/go-github/v92/github"

	"github.com/proof-of-teeth/teeth/internal/source"
)

const (
	mostPages    = 100
	mostAttempts = 3
	// longestWait is how long a rate limit is sat out.
	longestWait = time.Minute
)

// Fetch asks GitHub for the answers that Read takes. The branch may be empty for the default one.
//
// The address and the token come from the environment, as in a workflow, so
// that no suite can send a token elsewhere.
func Fetch(ctx context.Context, repository, branch string) ([]*source.Node, error) {
	options := []github.ClientOptionsFunc{github.WithTimeout(30 * time.Second), github.WithDisableRateLimitCheck()}
	if address := os.Getenv("GITHUB_API_URL"); address != "" {
		options = append(options, github.WithURLs(&address, &address))
	}
	if token := cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN")); token != "" {
		options = append(options, github.WithAuthToken(token))
	}
	client, err := github.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("GITHUB_API_URL: %w", err)
	}
	f := fetcher{client: client}
	if f.get(ctx, "repos/"+repository); f.err == nil {
		about := f.documents[0]
		branch = url.PathEscape(cmp.Or(branch, about.Get("default_branch").Text()))
		f.get(ctx, "repos/"+repository+"/branches/"+branch)
		f.get(ctx, "repos/"+repository+"/rules/branches/"+branch)
		f.get(ctx, "repos/"+repository+"/environments")
		if owner := about.Get("owner"); about.Get("private").Text() == "true" {
			f.get(ctx, map[bool]string{true: "orgs/", false: "users/"}[owner.Get("type").Text() == "Organization"]+owner.Get("login").Text())
		}
	}
	if f.err != nil {
		return nil, fmt.Errorf("the settings of %s could not be fetched: %w\nset GH_TOKEN to a token that can read them, or save the answers and list them in `policies`", repository, f.err)
	}
	return f.documents, nil
}

// fetcher keeps the first fault.
type fetcher struct {
	client    *github.Client
	documents []*source.Node
	err       error
}

// get adds each page of an answer.
func (f *fetcher) get(ctx context.Context, path string) {
	for page, count := 1, 0; page != 0 && f.err == nil; count++ {
		body, response, err := f.request(ctx, fmt.Sprintf("%s?per_page=100&page=%d", path, page))
		refusal, refused := errors.AsType[*github.ErrorResponse](err)
		switch {
		case refused && len(f.documents) > 0 && strings.HasPrefix(refusal.Message, "Upgrade to GitHub"):
			return // the plan has no such feature, so nothing of it is in effect
		case count == mostPages:
			f.err = fmt.Errorf("%s has more than %d pages", path, mostPages)
		case err != nil:
			f.err = err
		default:
			document, err := source.FromJSON(body)
			if err != nil || !Is(document) {
				f.err = fmt.Errorf("the answer to %s is not GitHub's", path)
			}
			f.documents, page = append(f.documents, document), response.NextPage
		}
	}
}

func (f *fetcher) request(ctx context.Context, path string) (body json.RawMessage, response *github.Response, err error) {
	for attempt := 1; ; attempt++ {
		request, err := f.client.NewRequest(ctx, http.MethodGet, path, nil)
		if err != nil {
			return nil, nil, err
		}
		response, err = f.client.Do(request, &body)
		wait := longestWait
		if limit, primary := errors.AsType[*github.RateLimitError](err); primary {
			wait = time.Until(limit.Rate.Reset.Time)
		} else if limit, secondary := errors.AsType[*github.AbuseRateLimitError](err); !secondary {
			return body, response, err
		} else if limit.RetryAfter != nil {
			wait = *limit.RetryAfter
		}
		if attempt == mostAttempts || wait > longestWait {
			return nil, nil, err
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}
