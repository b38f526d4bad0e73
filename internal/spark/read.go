package spark

import (
	"maps"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/fault"
)

const (
	kudu       = "kudu"
	kuduMaster = "kudu.master"
)

// format returns how clients may read a format, whose name is in lower case.
func (c *Cluster) format(name string) (Format, bool) {
	for listed, format := range c.Formats {
		if strings.EqualFold(listed, name) && name != kudu {
			return format, true
		}
	}
	return Format{Fixed: c.Formats[kudu].Fixed, Allowed: append([]string{kuduMaster, "kudu.table"}, c.Formats[kudu].Allowed...)}, name == kudu && len(c.KuduMasters) > 0
}

// Reads reports whether the operator allows a format on the cluster.
func (c *Cluster) Reads(format string) bool {
	_, allowed := c.format(strings.ToLower(format))
	return allowed
}

// CreateView returns the statement that makes a temporary view of a client's
// read. It refuses what would let the client choose an address of its own.
func (c *Cluster) CreateView(view, formatName string, options map[string]string) (string, error) {
	format, allowed := c.format(strings.ToLower(formatName))
	if !allowed {
		return "", fault.PermissionDenied.Errorf("The operator has not allowed the format %s on cluster %s.", fault.Name(formatName), fault.Name(c.Name))
	}
	all := map[string]string{}
	for name, value := range options {
		at := slices.IndexFunc(format.Allowed, func(allowed string) bool { return strings.EqualFold(allowed, name) })
		if at < 0 {
			return "", fault.PermissionDenied.Errorf("The option %s cannot be set for format %s. Those that can are: %s.", fault.Name(name), fault.Name(formatName), fault.Names(format.Allowed))
		}
		all[format.Allowed[at]] = value
	}
	maps.Copy(all, format.Fixed)
	if strings.EqualFold(formatName, kudu) {
		if all[kuduMaster] == "" && len(c.KuduMasters) == 1 {
			all[kuduMaster] = c.KuduMasters[0]
		}
		if !c.listsMasters(all[kuduMaster]) {
			return "", fault.PermissionDenied.Errorf("kudu.master must be one that the operator has listed: %s.", fault.Names(c.KuduMasters))
		}
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pairs = append(pairs, expr.SparkString(name)+" "+expr.SparkString(all[name]))
	}
	statement := "CREATE OR REPLACE TEMPORARY VIEW " + view + " USING " + expr.QuoteName(formatName)
	if pairs != nil {
		statement += " OPTIONS (" + strings.Join(pairs, ", ") + ")"
	}
	return statement, nil
}

// listsMasters reports whether each of some comma-separated addresses is listed.
func (c *Cluster) listsMasters(addresses string) bool {
	split := func(list string) []string {
		return strings.Split(strings.ReplaceAll(strings.ToLower(list), " ", ""), ",")
	}
	listed := split(strings.Join(c.KuduMasters, ","))
	return !slices.ContainsFunc(split(addresses), func(address string) bool { return !slices.Contains(listed, address) })
}
