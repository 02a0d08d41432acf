#pragma once

#define MCL_VERSION "0.1.0"
