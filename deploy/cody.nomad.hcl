# A group of nodes for each GPU family, at most one of a family on a machine.
#
#   nomad job run -var database=postgresql://cody@db.example/cody deploy/cody.nomad.hcl
#
# The ports are fixed, and haproxy.cfg finds by its health checks where each family runs.

variable "database" {
  type = string
}

variable "cody" {
  default = "/usr/bin/cody"
}

variable "keys" {
  description = "The folder that has, on each machine, NOMAD-NODE-NAME.pem from `cody fleet certify`"
  default     = "/etc/cody"
}

variable "cache" {
  description = "Where snapshots outlive a task"
  default     = "/var/cache"
}

variable "user" {
  description = "Owns the keys. Unless it is root, the machines need Landlock, which keeps QEMU from them"
  default     = "cody"
}

variable "families" {
  default = {
    valhall = { count = 2, port = 7451, monitor = 7461 }
    bifrost = { count = 2, port = 7452, monitor = 7462 }
    csf     = { count = 2, port = 7453, monitor = 7463 }
    v3d     = { count = 2, port = 7454, monitor = 7464 }
  }
}

variable "runs" {
  description = "Recordings at once on a node; each is given 500 MHz and 512 MB"
  default     = 4
}

job "cody" {
  dynamic "group" {
    for_each = var.families
    labels   = [group.key]

    content {
      count = group.value.count

      constraint {
        distinct_hosts = true
      }

      network {
        port "devices" {
          static = group.value.port
        }
        port "monitor" {
          static = group.value.monitor
        }
      }

      service {
        name     = "cody-${group.key}"
        provider = "nomad"
        port     = "monitor"

        check {
          type     = "http"
          path     = "/healthz"
          interval = "5s"
          timeout  = "2s"
        }
      }

      restart {
        attempts = 5
        interval = "5m"
        delay    = "5s"
        mode     = "delay"
      }

      update {
        max_parallel = 1
        auto_revert  = true
      }

      task "node" {
        driver = "raw_exec"
        user   = var.user

        # The client's max_kill_timeout has to allow it.
        kill_signal  = "SIGTERM"
        kill_timeout = "5m"

        config {
          command = var.cody
          args    = ["serve", "--config", "${NOMAD_SECRETS_DIR}/cloud.conf"]
        }

        env {
          CODY_HOME      = "${NOMAD_TASK_DIR}"
          XDG_CACHE_HOME = var.cache
        }

        template {
          destination = "secrets/cloud.conf"
          data        = <<-END
            [server]
            listen = {{ env "NOMAD_ADDR_devices" }}
            monitor = {{ env "NOMAD_ADDR_monitor" }}
            family = ${group.key}
            keys = ${var.keys}/{{ env "node.unique.name" }}.pem
            drain_seconds = 290
            [store]
            database = ${var.database}
            [limits]
            runs = ${var.runs}
          END
        }

        # With room for the pools' idle VMs.
        resources {
          cpu    = 500 * var.runs
          memory = 512 * var.runs + 1024
        }
      }
    }
  }
}
