package source

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// s3Access is a process's way to S3.
type s3Access struct {
	client *s3.Client
	// isAnonymous says that no credentials were to be had, so that only public buckets can be read.
	isAnonymous bool
	// regions has those that servers have named for their buckets.
	regions sync.Map
}

// sharedS3 reads the AWS configuration when it is first needed.
var sharedS3 = sync.OnceValues(newS3Access)

// newS3Access repeats no error of the SDK about credentials, since some quote them.
func newS3Access() (*s3Access, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	c, err := config.LoadDefaultConfig(ctx,
		config.WithLogger(logging.Nop{}), config.WithHTTPClient(awshttp.NewBuildableClient()))
	if e, isMissing := errors.AsType[config.SharedConfigProfileNotExistError](err); isMissing {
		return nil, fault.New(fault.BadOption, "the AWS configuration of OS user %s has no profile %q",
			CurrentUser(), e.Profile)
	} else if err != nil {
		return nil, fault.New(fault.BadOption, "could not read the AWS configuration of OS user %s", CurrentUser()).
			WithHint("Check the AWS_ variables of its environment, and the files in its folder .aws.")
	}
	a := &s3Access{}
	if _, err := c.Credentials.Retrieve(ctx); err != nil {
		a.isAnonymous, c.Credentials = true, aws.AnonymousCredentials{}
	}
	transport := c.HTTPClient.(*awshttp.BuildableClient).GetTransport()
	tune(transport)
	a.client = s3.NewFromConfig(c, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		// Few servers besides those of AWS have a host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = aws.NopRetryer{} // see retry
		// A redirect would carry the session's token.
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		o.HTTPClient = &http.Client{Transport: transport, CheckRedirect: stay}
	})
	return a, nil
}

// callS3 has call send one request, or two if the bucket turns out to be in another region.
func callS3(ctx context.Context, bucket string, call func(client *s3.Client, inRegion func(*s3.Options)) error) error {
	a, err := sharedS3()
	if err != nil {
		return new(*fault.From(err)) // each caller adds its own file
	}
	inRegion := func(o *s3.Options) {
		if region, isKnown := a.regions.Load(bucket); isKnown {
			o.Region = region.(string)
		}
	}
	err = call(a.client, inRegion)
	if r := responseIn(err); r != nil && r.StatusCode <= http.StatusBadRequest {
		if region := r.Header.Get("X-Amz-Bucket-Region"); region != "" {
			a.regions.Store(bucket, region)
			err = call(a.client, inRegion)
		}
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return stalled()
	}
	return a.explain(err)
}

// responseIn returns the answer that err is about, or nil if none came.
func responseIn(err error) *http.Response {
	if e, found := errors.AsType[*smithyhttp.ResponseError](err); found && e.HTTPStatusCode() != 0 {
		return e.Response.Response
	}
	return nil
}

func (a *s3Access) explain(err error) error {
	r := responseIn(err)
	if e, wasSent := errors.AsType[*smithyhttp.RequestSendError](err); wasSent {
		return networkError(e.Err)
	}
	switch {
	case r == nil:
		return fault.New(fault.BadOption, "could not make a request for S3 as OS user %s", CurrentUser()).
			WithHint("Check the bucket's name, and the endpoint, region and credentials of the AWS configuration.")
	case r.StatusCode < http.StatusMultipleChoices:
		return passing{cause: fault.New(fault.IOError, "the server's answer is cut off, or is not one of S3")}
	}
	var code string
	if e, found := errors.AsType[smithy.APIError](err); found && isWord(e.ErrorCode()) {
		code = e.ErrorCode()
	}
	err = statusError(r, code)
	switch e := fault.From(err); {
	case e.Code == fault.NoPermission && a.isAnonymous:
		e.Hint = "The AWS configuration of OS user " + CurrentUser() + " gave no credentials, so none were sent."
	case e.Code == fault.NoPermission:
		e.Hint = "The credentials of OS user " + CurrentUser() + " need s3:GetObject. " +
			"A glob, a folder or a missing key also takes s3:ListBucket."
	case r.StatusCode < http.StatusBadRequest || code == "AuthorizationHeaderMalformed":
		e.Hint = "Set AWS_REGION to the bucket's region, for the process that reads."
	}
	return err
}

// isWord reports whether a server's code is one like NoSuchKey, and so repeats nothing that it was sent.
func isWord(code string) bool {
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	return len(code) <= 64 && !strings.ContainsFunc(code, isOther)
}
