package awssource

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// mfaSessionDuration is the AWS CLI's default. The SDK's default, 15 minutes, would expire during a rollout.
const mfaSessionDuration = time.Hour

var (
	mfaCodePattern = regexp.MustCompile(`^[0-9]{6}$`)

	errMFACodeUsed = errors.New("the MFA code was rejected, or its session has expired")
)

// mfaPrompt reads one MFA code per process, for a profile that sets mfa_serial.
type mfaPrompt struct {
	serialNumber atomic.Pointer[string]

	once sync.Once
	err  error
	code atomic.Pointer[string]
}

// configureAssumeRole is called by the SDK while it loads a role profile.
func (p *mfaPrompt) configureAssumeRole(options *stscreds.AssumeRoleOptions) {
	if options.SerialNumber != nil {
		p.serialNumber.Store(options.SerialNumber)
		options.TokenProvider, options.Duration = p.takeCode, cmp.Or(options.Duration, mfaSessionDuration)
	}
}

// takeCode returns the code once. Resending a rejected code for each tenant would lock the MFA device.
func (p *mfaPrompt) takeCode() (string, error) {
	if code := p.code.Swap(nil); code != nil {
		return *code, nil
	}
	return "", errMFACodeUsed
}

// promptIfRequired reads the code on the first call, if the profile needs one. Concurrent calls wait for that result.
func (p *mfaPrompt) promptIfRequired(ctx context.Context, options Options) error {
	if serialNumber := p.serialNumber.Load(); serialNumber != nil {
		p.once.Do(func() { p.err = p.readCode(ctx, options, *serialNumber) })
		return p.err
	}
	return nil
}

func (p *mfaPrompt) readCode(ctx context.Context, options Options, serialNumber string) error {
	if options.PromptOutput == nil {
		return usererror.New("the AWS profile requires an MFA code for %q, and standard input is not a terminal", serialNumber).
			Hint("run it on a terminal, or export a session first: eval \"$(aws configure export-credentials --format env)\"")
	}
	fmt.Fprintf(options.PromptOutput, "MFA code for %q: ", serialNumber)
	code, err := parallel.RunUntilCanceled(ctx, func() (string, error) {
		lines := bufio.NewScanner(options.Stdin)
		lines.Scan()
		return strings.TrimSpace(lines.Text()), lines.Err()
	})
	if err != nil {
		return err
	}
	if !mfaCodePattern.MatchString(code) {
		return usererror.New("the MFA code for %q is not 6 digits", serialNumber).
			Hint("rerun, and enter the device's current code")
	}
	p.code.Store(&code)
	return nil
}
