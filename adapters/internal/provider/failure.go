package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
)

// Servers agree on no code for these, so their wording is all there is to go by.
var (
	overflow = regexp.MustCompile(`(?i)context[ _-]?(length|window|size|limit)|(prompt|input|conversation|messages?) (is |are )?too (long|large)|` +
		`(input|prompt) (token count|length|tokens).*exceed|maximum (prompt|model|sequence) length|max_model_len|too many (input )?tokens|` +
		`exceed(s|ed)? (the )?(model.s |model )?(maximum |max )?(number of )?tokens?( limit)?\b|reduce the length of the messages`)
	// A request that is larger than a whole minute's allowance never passes, however long we wait.
	overRateLimit = regexp.MustCompile(`(?i)request too large`)
	aboutImages   = regexp.MustCompile(`(?i)image|\bvision|multi-?modal`)
	outOfCredit   = regexp.MustCompile(`(?i)insufficient[_ ](quota|balance|credit|funds)|credit balance|out of credit|` +
		`spend(ing)?[_ ]limit|billing_(hard_limit|not_active|error)|api usage limits|budget[_ ](has been )?exceeded|exceeded ?budget`)
	aboutMoney   = regexp.MustCompile(`(?i)budget|credit|quota|billing|balance|limit (exceeded|reached)`)
	unknownModel = regexp.MustCompile(`(?i)model_(not_found|decommissioned)|(invalid|unknown|not a valid) model|` +
		`model\b.{0,80}\b(does not exist|not exist|(has been|was|is) (deprecated|retired|decommissioned|shut down)|no longer (available|supported))`)
)

// Failure is a failed attempt.
type Failure struct {
	// Status is the HTTP status, or zero if there was no answer.
	Status int
	// Message is in the server's own words, if it answered, and may hold a secret.
	Message string

	// codes are the error's code, type and parameter.
	codes      string
	retryAfter *time.Duration
	// unsent says that the request never left; final, that trying again soon is of no use.
	unsent, final, timedOut bool
	// inHeader says that Status is the response's own, and not that of an error within an answer.
	inHeader bool
}

func (f *Failure) Error() string { return f.cause() }

// Rejects reports whether the server found the request invalid, in words that match.
func (f *Failure) Rejects(words *regexp.Regexp) bool { return f.invalid() && f.Says(words) }

// Says reports whether the server's message or codes match.
func (f *Failure) Says(words *regexp.Regexp) bool {
	return f.Status != 0 && (words.MatchString(f.Message) || words.MatchString(f.codes))
}

// mayBeCausedByImages reports whether the same request might pass without its images.
// Local servers say so with a 500, OpenRouter with a 404, and many not in words at all.
func (f *Failure) mayBeCausedByImages() bool {
	return f.Status == http.StatusRequestEntityTooLarge || f.invalid() && !f.overflows() ||
		f.Status != http.StatusTooManyRequests && f.Says(aboutImages)
}

func (f *Failure) invalid() bool {
	return f.Status == http.StatusBadRequest || f.Status == http.StatusUnprocessableEntity
}

func (f *Failure) overflows() bool {
	if f.Status == http.StatusTooManyRequests {
		return f.Says(overRateLimit)
	}
	return f.Status == http.StatusRequestEntityTooLarge || f.Says(overflow)
}

func (f *Failure) outOfCredit() bool {
	return f.Status == http.StatusPaymentRequired || f.Status == http.StatusForbidden && f.Says(aboutMoney) || f.Says(outOfCredit)
}

func (f *Failure) unknownModel() bool {
	return f.Status == http.StatusNotFound || f.Status == http.StatusGone || f.Status < 500 && f.Says(unknownModel)
}

// needsOperator reports whether no change to the request can help.
func (f *Failure) needsOperator() bool {
	return f.outOfCredit() || f.Status != http.StatusNotFound && f.unknownModel()
}

func (f *Failure) temporary() bool {
	statuses := []int{0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	return (f.Status >= 500 || slices.Contains(statuses, f.Status)) && !f.overflows() && !f.needsOperator()
}

// promptFailure is how soon a proxy answers 502 if the model's server is simply down.
const promptFailure = 2 * time.Second

func billingOf(err error, took time.Duration) agents.Billing {
	switch f, isFailure := errors.AsType[*Failure](err); {
	case errors.Is(err, errBadAddress), isFailure && f.unsent:
		return agents.BilledNothing
	case !isFailure || !f.inHeader && (f.Status == 0 || f.Status >= 500):
		return agents.BilledAll
	case f.Status == http.StatusBadGateway && took > promptFailure, f.Status == http.StatusGatewayTimeout, f.Status == http.StatusRequestTimeout:
		return agents.BilledAll // A proxy gave up on a model that may have gone on.
	case f.Status >= 500:
		return agents.BilledInput
	default:
		return agents.BilledNothing
	}
}

// Relayed describes the failure of a call that we made for another program, which deals with it:
// the status to give it, words that hold no secret, and what the call may have cost.
func Relayed(o Options, err error, took time.Duration) (status int, message string, billed agents.Billing) {
	f, isFailure := errors.AsType[*Failure](err)
	switch billed = billingOf(err, took); {
	case !isFailure:
		return http.StatusBadGateway, err.Error(), billed
	case f.overflows(): // It knows the server's own words, and shortens its prompt.
		return http.StatusBadRequest, f.excerpt(o.secrets()), billed
	case f.temporary():
		return cmp.Or(f.Status, http.StatusBadGateway), f.cause(), billed
	default:
		return http.StatusBadRequest, f.explain(o.secrets()).Error(), billed
	}
}

// RetryAfter returns the wait that the server asked for, or nil.
func (f *Failure) RetryAfter() *time.Duration { return f.retryAfter }

func (f *Failure) maybeTaken() bool {
	return f.temporary() && !f.unsent && f.Status != http.StatusTooManyRequests
}

// cause words the failure without quoting the server.
func (f *Failure) cause() string {
	switch f.Status {
	case 0:
		return f.Message
	case http.StatusTooManyRequests:
		return "it is rate limited (HTTP 429)"
	case http.StatusServiceUnavailable, statusOverloaded:
		return fmt.Sprintf("its server is overloaded (HTTP %d)", f.Status)
	}
	return fmt.Sprintf("its server failed (HTTP %d)", f.Status)
}

// explain makes the error that people read, and that chooses the caller's next step.
func (f *Failure) explain(secrets []string) error {
	switch {
	case f.outOfCredit(): // Its message may name the account.
		return fmt.Errorf("%w (HTTP %d)", agents.ErrOutOfCredit, f.Status)
	case f.overflows():
		return agents.ErrContextOverflow
	case f.temporary():
		return fmt.Errorf("%w: %s", agents.ErrUnavailable, f.cause())
	case f.Status == http.StatusUnauthorized: // Its message quotes part of the key.
		return errors.New("the model's server refused the apiKey (HTTP 401)")
	case f.Status < http.StatusBadRequest:
		return fmt.Errorf("the model's baseUrl redirects elsewhere (HTTP %d)", f.Status)
	case f.unknownModel():
		return fmt.Errorf("%w (HTTP %d): %s", agents.ErrUnknownModel, f.Status, cmp.Or(f.excerpt(secrets), "the baseUrl may be wrong"))
	case f.invalid():
		return f.quote(secrets)
	}
	return errors.New(f.quote(secrets).Error())
}

// quote words the failure as a refusal, in the server's words.
func (f *Failure) quote(secrets []string) error {
	if f.Message == "" {
		return fmt.Errorf("%w (HTTP %d)", agents.ErrInvalidRequest, f.Status)
	}
	return fmt.Errorf("%w (HTTP %d): %s", agents.ErrInvalidRequest, f.Status, f.excerpt(secrets))
}

func (f *Failure) excerpt(secrets []string) string {
	message := f.Message
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[key]")
		}
	}
	message = strings.TrimSuffix(strings.Join(strings.Fields(message), " "), ".")
	if short := fmt.Sprintf("%.200s", message); short != message {
		return short + "…"
	}
	return message
}
