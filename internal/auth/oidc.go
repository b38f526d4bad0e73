package auth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/policy"
)

// OIDC says whose bearer tokens to trust. Its fields are flags of the server.
type OIDC struct {
	Issuer      string `placeholder:"URL" help:"Let users log in with this OpenID Connect issuer's tokens."`
	Audience    string `placeholder:"NAME" help:"Audience that a token must name."`
	UserClaim   string `default:"sub" help:"Claim that holds the user's name."`
	GroupsClaim string `default:"groups" help:"Claim that lists the user's groups."`
}

// Issuer verifies tokens, and follows the rotation of their keys.
type Issuer struct {
	config   OIDC
	verifier *oidc.IDTokenVerifier
}

// Discover asks the issuer where its keys are. It returns nil if none is set.
func (o OIDC) Discover(ctx context.Context) (*Issuer, error) {
	if (o.Issuer == "") != (o.Audience == "") {
		return nil, errors.New("--oidc-issuer and --oidc-audience go together")
	} else if o.Issuer == "" {
		return nil, nil
	}
	address, err := url.Parse(o.Issuer)
	if err != nil || address.Scheme != "https" && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("--oidc-issuer %s must be an https:// address, or anyone on the way could replace its keys", o.Issuer)
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: 15 * time.Second}), o.Issuer)
	if err != nil {
		return nil, fmt.Errorf("--oidc-issuer %s: %w", o.Issuer, err)
	}
	return &Issuer{o, provider.Verifier(&oidc.Config{ClientID: o.Audience})}, nil
}

func (i *Issuer) verify(ctx context.Context, text string) (none policy.Principal, _ error) {
	token, err := i.verifier.Verify(ctx, text)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return none, fault.LoginFailed.Errorf("The bearer token has expired. Get a new one.")
	} else if err != nil {
		return none, err
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return none, err
	}
	if verified := claims["email_verified"]; i.config.UserClaim == "email" && (verified == false || verified == "false") {
		return none, fault.LoginFailed.Errorf("The issuer has not verified the token's email address. Verify it there.")
	}
	user, _ := claims[i.config.UserClaim].(string)
	principal, err := named(user, "token's claim "+fault.Name(i.config.UserClaim))
	if err != nil {
		return none, err
	}
	groups, isList := claims[i.config.GroupsClaim].([]any)
	if only := claims[i.config.GroupsClaim]; !isList && only != nil {
		groups = []any{only}
	}
	for _, group := range groups {
		// To skip a group would free the user from its row filters and masks.
		name, ok := group.(string)
		if !ok {
			return none, fault.LoginFailed.Errorf("The token's claim %s must be a list of names.", fault.Name(i.config.GroupsClaim))
		}
		principal.Groups = append(principal.Groups, name)
	}
	// So would to ignore that the issuer left them out, as some do when they are many.
	if elsewhere, _ := claims["_claim_names"].(map[string]any); elsewhere[i.config.GroupsClaim] != nil {
		return none, fault.LoginFailed.Errorf("The token only points to its groups. Have the issuer list them in the claim %s.", fault.Name(i.config.GroupsClaim))
	}
	return principal, nil
}
