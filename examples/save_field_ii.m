function save_field_ii(file, v, t, fs, decimation, c, pitch, f0, excitation, impulse_response)
%SAVE_FIELD_II  Write what calc_scat_all returned in ldgpu's layout (docs/layouts.md).
%   [v, t] = calc_scat_all(emit, receive, positions, amplitudes, decimation);
%   save_field_ii('scan.h5', v, t, fs, decimation, c, width + kerf, f0, excitation, impulse_response)
%   It is for one flat array that both transmits and receives. All values are in SI units.
%   It has not been run in MATLAB; ldgpu's tests read the same datasets, written with h5py.

assert(~isfile(file), '%s exists.', file);
n = sqrt(size(v, 2));
x = ((1:n) - (n + 1) / 2) * pitch;
% For symmetric pulses, an echo peaks in the middle of excitation * response * response.
lag = (numel(excitation) + 2 * numel(impulse_response) - 3) / (2 * fs);

put(file, '/samples', reshape(v, [], n, n));  % [time, element, transmit]
put(file, '/sampling_frequency', fs / decimation);
put(file, '/start_time', t - lag);
put(file, '/sound_speed', c);
put(file, '/probe/positions', [x; 0 * x; 0 * x]);
put(file, '/probe/center_frequency', f0);

id = H5F.open(file, 'H5F_ACC_RDWR', 'H5P_DEFAULT');
H5G.close(H5G.create(id, 'transmits', 'H5P_DEFAULT', 'H5P_DEFAULT', 'H5P_DEFAULT'));
H5F.close(id);
h5writeatt(file, '/transmits', 'kind', 'synthetic_aperture');
h5writeatt(file, '/', 'format_version', 1);
h5writeatt(file, '/', 'ldgpu_format', 'channel_data');
end

function put(file, name, value)
h5create(file, name, size(value));
h5write(file, name, double(value));
end
